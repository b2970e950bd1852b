"""Turns what a source has read, and what the ledger says, into an update for the index."""

from typing import NamedTuple

from title_lsp.agents.source import Reading, Ref, Source
from title_lsp.masking import mask_each
from title_lsp.session import SESSION_ID, Summary, Title
from title_lsp.store.index.rows import Row, Stored, Update
from title_lsp.store.ledger.ledger import Record
from title_lsp.store.ledger.precedence import ResolvedTitle, resolve
from title_lsp.text import replace_surrogates, safe_line, safe_texts, shorten
from title_lsp.times import epoch_time
from title_lsp.workspace import comparable, plain_path

_FIRST_PROMPT_LENGTH = 200


class SessionState(NamedTuple):
    """A session as it is on disk, or as far as one step has read it."""

    update: Update
    reading: Reading
    standing: ResolvedTitle
    twin: Title | None

    @property
    def caught_up(self) -> bool:
        return self.reading.stamp is not None


def ingest(
    source: Source, ref: Ref, basis: Stored | None, record: Record, twin: Title | None = None
) -> SessionState:
    """`record` must have been read before this call, so that it is never ahead of the store."""
    reading = source.read(ref, basis.cursor if basis else None)
    texts = mask_each(safe_texts([entry.text for entry in reading.entries]))
    entries = list(zip([entry.role for entry in reading.entries], texts, strict=True))
    row = basis.row if basis else Row(str(source.root), ref, source.name)
    if reading.start == 0 or not row.first_prompt:
        prompts = (shorten(text, _FIRST_PROMPT_LENGTH) for role, text in entries if role == "user")
        row = row._replace(first_prompt=next(filter(None, prompts), None))
    standing = resolve(record, reading.summary, twin)
    changed_at = epoch_time(reading.modified)
    if reading.stamp is not None:
        row = _describe(row, reading.summary, changed_at)
        row = _with_title(row, reading.summary, standing, record)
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
    )
    return SessionState(update, reading, standing, twin)


def _describe(row: Row, summary: Summary, changed_at: str) -> Row:
    # The id names files and goes into a command, so a strange one makes no session.
    session_id = summary.session_id if SESSION_ID.fullmatch(summary.session_id or "") else None
    cwd = plain_path(replace_surrogates(summary.cwd or ""))
    created_at = summary.created_at or changed_at
    return row._replace(
        session_id=session_id,
        path=summary.path,
        cwd=cwd,
        folder=comparable(cwd),
        created_at=created_at,
        updated_at=summary.updated_at or created_at,
        git_branch=safe_line(summary.git_branch or "")[:255] or None,
        interactive=summary.interactive,
        reports_running=summary.reports_running,
        archived=summary.archived,
        kept=summary.kept,
    )


def _with_title(row: Row, summary: Summary, standing: ResolvedTitle, record: Record) -> Row:
    title = standing.title
    listed = bool(row.session_id and (row.first_prompt or title))
    typed = [past.text for past in summary.titles or () if past.source == "manual"]
    names = dict.fromkeys([*typed, *record.typed_names])
    why_not = "the user typed nothing in it" if row.session_id else "it has no usable session id"
    return row._replace(
        listed=listed,
        skipped=None if listed else summary.skipped or why_not,
        title=title.text if title else None,
        source=title.source if title else None,
        borrowed=standing.borrowed,
        earlier_names="\n".join(name for name in names if not title or name != title.text),
        held=standing.held,
        guessed=standing.guessed,
        pending=standing.pending,
        pinned=record.marks.pinned,
        hidden=record.marks.hidden,
    )
