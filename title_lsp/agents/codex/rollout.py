"""Reads dialog from a Codex rollout.

Only events are read. The `response_item` lines repeat them, mixed with injected context.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.agent import Facts
from title_lsp.agents.fields import (
    PLAIN_MEMBERS,
    block_texts,
    note_message,
    object_in,
    text_in,
    visible_message,
)
from title_lsp.agents.transcript import Record, Transcript
from title_lsp.session import Message, Role
from title_lsp.times import read_time

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A thread whose last turns were undone goes on in a new file, with a second id.
_FILE_NAME = re.compile(rf"rollout-.*-({_ID.pattern})(?:_{_ID.pattern})?\.jsonl")
_ITEM_ROLES: dict[str | None, Role] = {"UserMessage": "user", "AgentMessage": "assistant"}
_LEGACY_ROLES: dict[str | None, Role] = {"user_message": "user", "agent_message": "assistant"}
_INTERACTIVE: dict[str | None, bool] = {"cli": True, "vscode": True, "exec": False, "mcp": False}
_MOST_ANCESTORS = 64

_NOISE = re.compile(
    rb"""\{%(plain)s (?:
        "type":\ ?"(?!session_meta"|event_msg")
      | "type":\ ?"event_msg",\ ?"payload":\ ?\{"type":\ ?"(?:
            (?!item_completed"|user_message"|agent_message")
          | item_completed",\ ?%(plain)s "item":\ ?\{"type":\ ?"(?!UserMessage"|AgentMessage")
        )
    )"""
    % {b"plain": PLAIN_MEMBERS},
    re.VERBOSE,
)

Locate = Callable[[str], Path | None]


def thread_id(path: Path) -> str | None:
    match = _FILE_NAME.fullmatch(path.name)
    return match[1] if match else None


def read_messages(
    transcript: Transcript, facts: Facts, stop: int, locate: Locate, depth: int = 0
) -> Iterator[Message]:
    if facts.offset == 0:
        facts.session_id = thread_id(transcript.path)
    for record in transcript.records(facts, stop, lambda line: not _NOISE.match(line, 0, 1024)):
        kind, payload = record.get("type"), object_in(record, "payload")
        # A legacy fork copies its parent's header after its own.
        if kind == "session_meta" and facts.cwd is None:
            _read_header(payload, facts)
            if facts.session_id and depth < _MOST_ANCESTORS:
                yield from _inherited(object_in(payload, "history_base"), locate, depth + 1)
        elif kind == "event_msg" and facts.session_id and (message := _message_in(payload, facts)):
            note_message(facts, message, record.get("timestamp"))
            yield message


def _read_header(header: Record, facts: Facts) -> None:
    facts.cwd = text_in(header, "cwd") or ""
    facts.created_at = read_time(header.get("timestamp"))
    facts.git_branch = text_in(object_in(header, "git"), "branch")
    facts.interactive = _INTERACTIVE.get(text_in(header, "source"))
    spawned = object_in(header, "source").keys() & {"subagent", "internal"}
    if spawned or header.get("thread_source") == "subagent":
        facts.session_id = None


def _inherited(base: Record, locate: Locate, depth: int) -> Iterator[Message]:
    """A fork, or a thread after an undo, points at the start of another file for its past."""
    rollout_id, end = text_in(base, "thread_id") or "", base.get("end_byte_offset")
    if _ID.fullmatch(rollout_id) and isinstance(end, int) and (path := locate(rollout_id)):
        with suppress(OSError), Transcript(path) as transcript:
            yield from read_messages(transcript, Facts(), end, locate, depth)


def _message_in(event: Record, facts: Facts) -> Message | None:
    item = object_in(event, "item")
    if role := _LEGACY_ROLES.get(text_in(event, "type")):
        form, content = "legacy", event.get("message")
    elif event.get("type") == "item_completed" and (role := _ITEM_ROLES.get(text_in(item, "type"))):
        form, content = "items", item.get("content")
    else:
        return None
    # A file that held both forms would say everything twice.
    if facts.notes.setdefault("form", form) != form:
        return None
    return visible_message(role, block_texts(content))
