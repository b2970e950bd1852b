"""Turns what a source has read, and what the ledger says, into an update for the index."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from title_lsp.agents.source import Reading, Ref, Source
from title_lsp.handover import origin
from title_lsp.masking import mask_each
from title_lsp.session import SESSION_ID, Summary, Title
from title_lsp.store.index.rows import Event, Row, Stored, Update
from title_lsp.store.ledger.ledger import Record
from title_lsp.store.ledger.precedence import ResolvedTitle, is_stale, resolve
from title_lsp.text import replace_surrogates, safe_line, safe_texts, shorten
from title_lsp.times import epoch_time
from title_lsp.workspace import (
    comparable,
    fold_case,
    fold_path,
    main_paths,
    plain_path,
    repository_of,
)

_FIRST_PROMPT_LENGTH = 200


class SessionState(NamedTuple):
    """A session as it is on disk, or as far as one read has got."""

    update: Update
    reading: Reading
    resolved: ResolvedTitle
    twin: Title | None

    @property
    def caught_up(self) -> bool:
        return self.reading.stamp is not None


def ingest(
    source: Source, ref: Ref, basis: Stored | None, record: Record, twin: Title | None = None
) -> SessionState:
    """`record` must have been read before this call, so that it is never newer than the store."""
    reading = source.read(ref, basis.cursor if basis else None)
    texts = mask_each(safe_texts([entry.text for entry in reading.entries]))
    entries = list(zip([entry.role for entry in reading.entries], texts, strict=True))
    row = basis.row if basis else Row(str(source.root), ref, source.name)
    prompts = array("I", basis.prompts if basis else b"")
    del prompts[bisect_left(prompts, reading.start) :]
    if not (prompts and row.first_prompt):
        first = next((text for role, text in entries if role == "user" and text.strip()), "")
        earlier = origin(next((e.text for e in reading.entries if e.role == "user"), ""))
        row = row._replace(
            first_prompt=shorten(first, _FIRST_PROMPT_LENGTH) or None,
            continued_agent=earlier.agent if earlier else None,
            continued_id=_usable_id(earlier.id) if earlier else None,
        )
    prompts.extend([n for n, (role, _) in enumerate(entries, reading.start) if role == "user"])
    fullness = 0 if source.newest_copy_wins else reading.start + len(entries)
    row = row._replace(fullness=fullness, turns=len(prompts))
    resolved = resolve(record, reading.summary, twin)
    changed_at = epoch_time(reading.modified)
    if reading.stamp is not None:
        row = _describe(row, reading.summary, changed_at)
        row = _with_title(row, reading.summary, resolved, record)
        titled_at = reading.summary.title_entry
        turns_then = None if titled_at is None else bisect_left(prompts, titled_at)
        row = row._replace(stale=is_stale(resolved, row.turns, turns_then))
    replies = (e.time or changed_at for e in reversed(reading.entries) if e.role == "assistant")
    update = Update(
        basis=basis,
        row=row,
        stamp=reading.stamp or "",
        ledger_revision=record.revision,
        cursor=reading.cursor,
        start=reading.start,
        entries=entries,
        replied_at=next(replies, None),
        modified=reading.modified,
        events=tuple(_events(reading, texts)),
        prompts=prompts.tobytes(),
    )
    return SessionState(update, reading, resolved, twin)


def _events(reading: Reading, texts: list[str]) -> Iterator[Event]:
    """`texts` are those of the entries, masked."""
    cwd = replace_surrogates(reading.summary.cwd or "")
    changed = {text for entry, text in zip(reading.entries, texts, strict=True) if entry.changed}
    paths = {text: main_paths(safe_line(text), cwd)[0] for text in changed}
    for number, (entry, text) in enumerate(zip(reading.entries, texts, strict=True), reading.start):
        if entry.role == "user" or entry.role == "assistant":
            yield number, entry.role, entry.time, None, None
        elif entry.changed:
            yield number, "file", entry.time, paths[text], fold_path(paths[text])
        elif entry.role == "commit":
            yield number, "commit", entry.time, safe_line(text), entry.text.split()[0].lower()


def _describe(row: Row, summary: Summary, changed_at: str) -> Row:
    cwd = plain_path(replace_surrogates(summary.cwd or ""))
    created_at = summary.created_at or changed_at
    # Keep the repository once known: a worktree cannot be traced after it is removed.
    repository = (row.repository if cwd == row.cwd else None) or repository_of(cwd)
    fork_of = _usable_id(summary.fork_of)
    return row._replace(
        session_id=_usable_id(summary.session_id),
        path=summary.path,
        cwd=cwd,
        folder=comparable(cwd),
        repository=repository,
        folder_text=fold_case(f"{cwd}\n{repository}"),
        created_at=created_at,
        updated_at=summary.updated_at or created_at,
        git_branch=safe_line(summary.git_branch or "")[:255] or None,
        interactive=summary.interactive,
        reports_running=summary.reports_running,
        archived=summary.archived,
        retention=summary.retention,
        kept=summary.kept,
        fork_of=fork_of,
        fork_start=summary.fork_start if fork_of else 0,
    )


def _usable_id(session_id: str | None) -> str | None:
    """An id becomes a file name and a command's argument, so an unusual one is refused."""
    return session_id if SESSION_ID.fullmatch(session_id or "") else None


def _with_title(row: Row, summary: Summary, resolved: ResolvedTitle, record: Record) -> Row:
    title = resolved.title
    listed = bool(row.session_id and (row.first_prompt or title))
    typed = [past.text for past in summary.titles or () if past.source == "manual"]
    names = dict.fromkeys([*typed, *record.typed_names])
    why_not = "the user typed nothing in it" if row.session_id else "it has no usable session id"
    return row._replace(
        listed=listed,
        skipped=None if listed else summary.skipped or why_not,
        title=title.text if title else None,
        source=title.source if title else None,
        borrowed=resolved.borrowed,
        earlier_names="\n".join(name for name in names if not title or name != title.text),
        held=resolved.pending,
        local=resolved.held and not resolved.pending,
        guessed=resolved.guessed,
        pinned=record.marks.pinned,
        hidden=record.marks.hidden,
    )
