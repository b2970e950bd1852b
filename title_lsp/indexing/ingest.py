"""Reads what is new in one transcript, and turns it into an update for the index."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.agent import Agent, Facts, Rewritten
from title_lsp.agents.transcript import Transcript
from title_lsp.masking import mask_each
from title_lsp.session import SESSION_ID, Title
from title_lsp.store import dialog
from title_lsp.store.index import Row, Stored, Update
from title_lsp.store.ledger import History
from title_lsp.text import replace_surrogates, safe_line, safe_text, shorten
from title_lsp.times import format_time
from title_lsp.titling.precedence import Standing, resolve
from title_lsp.workspace import comparable

# A large file is read in steps, so that it holds up neither other files nor other processes.
_STEP = 4 * 1024 * 1024
_FIRST_PROMPT_LENGTH = 200


class Reading(NamedTuple):
    update: Update
    facts: Facts
    standing: Standing
    caught_up: bool
    bytes_read: int


def make_stamp(status: os.stat_result, beside: object) -> str:
    """Differs whenever a transcript needs reading again."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {beside!a}"


def read_step(agent: Agent, path: Path, basis: Stored | None, history: History) -> Reading:
    """`history` must have been read before this call, so that it is never ahead of the file."""
    beside = agent.beside(path)
    with Transcript(path) as transcript:
        facts = _resume(transcript, basis) or Facts()
        start = facts.offset
        try:
            messages = list(agent.messages(transcript, facts, start + _STEP))
        except Rewritten:
            start, facts = 0, Facts()
            messages = list(agent.messages(transcript, facts, _STEP))
        caught_up = facts.offset >= transcript.size or facts.offset < start + _STEP
        status = transcript.status
        progress = [status.st_size, status.st_mtime_ns, transcript.fingerprint(facts.offset)]
        saved_progress = json.dumps([*progress, vars(facts)])

    texts = mask_each([safe_text(text) for _, text in messages])
    said = [(role, text) for (role, _), text in zip(messages, texts, strict=True)]
    row = basis.row if basis else Row(str(path), str(agent.root), agent.name)
    if start == 0 or not row.first_prompt:
        prompts = (shorten(text, _FIRST_PROMPT_LENGTH) for role, text in said if role == "user")
        row = row._replace(first_prompt=next(filter(None, prompts), None))
    facts = agent.finish(facts, beside)
    standing = resolve(history, facts.title)
    if caught_up:
        row = _describe(row, facts, standing, agent, status.st_mtime)
    stamp = make_stamp(status, beside) if caught_up else ""
    update = Update(
        basis=basis,
        row=row,
        stamp=stamp,
        ledger_id=history.last_id,
        progress=saved_progress,
        restart=start == 0,
        dialog=dialog.encode(said),
        reply_end=facts.reply_end,
        modified=status.st_mtime,
    )
    return Reading(update, facts, standing, caught_up, facts.offset - start)


def _resume(transcript: Transcript, basis: Stored | None) -> Facts | None:
    """The facts to go on from, unless the file was changed otherwise than by appending."""
    if basis is None:
        return None
    size, modified, fingerprint, fields = json.loads(basis.progress)
    facts = Facts(**fields)
    edited = transcript.size == size and transcript.status.st_mtime_ns > modified
    if edited or transcript.size < size or transcript.fingerprint(facts.offset) != fingerprint:
        return None
    facts.title = Title(*facts.title) if facts.title else None
    return facts


def _describe(row: Row, facts: Facts, standing: Standing, agent: Agent, modified: float) -> Row:
    # The id names files and goes into a command, so a strange one makes no session.
    session_id = facts.session_id if SESSION_ID.fullmatch(facts.session_id or "") else None
    cwd = replace_surrogates(facts.cwd or "")
    created_at = facts.created_at or format_time(datetime.fromtimestamp(modified, UTC))
    return row._replace(
        session_id=session_id,
        listed=bool(session_id and (row.first_prompt or standing.title)),
        cwd=cwd,
        folder=comparable(cwd),
        created_at=created_at,
        updated_at=facts.updated_at or created_at,
        git_branch=safe_line(facts.git_branch or "")[:255] or None,
        interactive=facts.interactive,
        reports_running=agent.reports_running(facts),
        title=standing.title.text if standing.title else None,
        source=standing.title.source if standing.title else None,
        held=standing.held,
        guessed=standing.guessed,
        pending=standing.pending,
    )
