"""Reads dialog and titles from Claude Code's records."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from title_lsp.agents.agent import Facts
from title_lsp.agents.fields import (
    PLAIN_MEMBERS,
    block_texts,
    note_message,
    note_title,
    object_in,
    read_title,
    text_in,
    visible_message,
)
from title_lsp.agents.transcript import Record, Transcript, Unscanned
from title_lsp.session import Message, Title
from title_lsp.times import read_time

_TITLE_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_HIDING_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")

# Nine tenths of a file are records that their first bytes give away.
_NOISE = re.compile(
    rb"""\{%(plain)s (?:
        "message":\ ?\{%(plain)s "content":\ ?\[\{%(plain)s "type":\ ?"
            (?: tool_result" | (?P<unspoken> tool_use" | thinking" ) )
      | "attachment":\ ?\{%(plain)s "type":\ ?"(?!queued_command")
      | "type":\ ?"(?!user"|assistant"|attachment"|custom-title"|ai-title")
    )"""
    % {b"plain": PLAIN_MEMBERS},
    re.VERBOSE,
)


class Titles(NamedTuple):
    """The last record of each kind. An empty text takes back the one before it."""

    manual: str | None
    auto: str | None


def read_messages(transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
    def matters(line: bytes) -> bool:
        noise = _NOISE.match(line, 0, 1024)
        if noise is None:
            return True
        if facts.cwd is None:
            return b'"cwd"' in line
        # Older versions put all of a reply's blocks in one record.
        return noise.lastgroup is not None and b'"text"' in line

    facts.titles = facts.titles or []
    for record in transcript.records(facts, stop, matters):
        kind = text_in(record, "type")
        if kind in _TITLE_FIELDS:
            facts.notes[kind] = text_in(record, _TITLE_FIELDS[kind]) or ""
            manual, auto = titles_so_far(facts)
            note_title(facts, read_title(manual, "manual") or read_title(auto, "auto"))
            continue
        if facts.cwd is None and (cwd := text_in(record, "cwd")):
            facts.cwd = cwd
            facts.created_at = facts.created_at or read_time(record.get("timestamp"))
        if message := _message_in(record, kind):
            facts.git_branch = text_in(record, "gitBranch") or facts.git_branch
            facts.notes["version"] = text_in(record, "version") or ""
            if not facts.interactive and (entrypoint := text_in(record, "entrypoint")):
                facts.interactive = not entrypoint.startswith("sdk-")
            note_message(facts, message, record.get("timestamp"))
            yield message


def _message_in(record: Record, kind: str | None) -> Message | None:
    if record.get("isSidechain") or any(map(record.get, _HIDING_FLAGS)):
        return None
    message = object_in(record, "message")
    if kind == "assistant" and message.get("model") != "<synthetic>":
        return visible_message("assistant", block_texts(message.get("content")))
    if kind == "user":
        return _typed(record, message.get("content"))
    if kind == "attachment":
        # What the user types while a turn is under way.
        queued = object_in(record, "attachment")
        if queued.get("type") == "queued_command" and queued.get("commandMode") in (None, "prompt"):
            return None if queued.get("isMeta") else _typed(queued, queued.get("prompt"))
    return None


def _typed(holder: Record, content: object) -> Message | None:
    if object_in(holder, "origin").get("kind") not in (None, "human"):
        return None
    first = content[0] if isinstance(content, list) and content else None
    if isinstance(first, dict) and first.get("type") == "tool_result":
        return None
    return visible_message("user", block_texts(content))


def titles_so_far(facts: Facts) -> Titles:
    return Titles(facts.notes.get("custom-title"), facts.notes.get("ai-title"))


def last_titles(transcript: Transcript) -> tuple[Titles, bool]:
    """Go back past auto titles for a manual one, and say whether no limit ended the search."""
    found = Facts()
    try:
        for record in transcript.records_backward(b'-title"'):
            if (kind := text_in(record, "type")) in _TITLE_FIELDS:
                found.notes.setdefault(kind, text_in(record, _TITLE_FIELDS[kind]) or "")
                if found.notes.get("custom-title"):
                    break
    except Unscanned:
        return titles_so_far(found), False
    return titles_so_far(found), True


def title_record(session_id: str, title: Title) -> Record:
    """Titles stand outside the chain of messages, so one cannot cut off any history."""
    kind = "ai-title" if title.source == "auto" else "custom-title"
    return {"type": kind, _TITLE_FIELDS[kind]: title.text, "sessionId": session_id}
