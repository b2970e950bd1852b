"""Reads dialog and titles from Qwen Code's records."""

import re
from collections.abc import Iterator

from title_lsp.agents.agent import Facts, TitleScan
from title_lsp.agents.fields import (
    note_message,
    note_title,
    object_in,
    part_texts,
    read_title,
    text_in,
    visible_message,
)
from title_lsp.agents.transcript import Record, Transcript, Unscanned
from title_lsp.session import Message, Title
from title_lsp.times import read_time

OWN_FIELD = "titleLsp"
"""The field in which fed records keep what Qwen Code's format has no place for."""

# With no brace before it, `type` is the record's own and not one inside a tool's output.
_TOOL_RESULT = re.compile(rb'\{"uuid":(?:"[\w-]*"|null),(?:"\w+":(?:"[^"]*"|null),)*?"type":"tool_')


def read_messages(transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
    def matters(line: bytes) -> bool:
        return facts.cwd is None or not _TOOL_RESULT.match(line, 0, 300)

    facts.titles = facts.titles or []
    for record in transcript.records(facts, stop, matters):
        if facts.cwd is None:
            facts.cwd = text_in(record, "cwd")
            facts.created_at = read_time(record.get("timestamp"))
            facts.notes["version"] = text_in(record, "version") or ""
        facts.git_branch = text_in(record, "gitBranch") or facts.git_branch
        if is_title(record):
            note_title(facts, title_in(record))
            facts.notes["title_end"] = facts.offset
        elif record.get("subtype") == "file_history_snapshot":
            facts.interactive = True
        elif record.get("type") in ("user", "assistant"):
            if OWN_FIELD in record:
                facts.interactive = object_in(record, OWN_FIELD).get("interactive") is not False
            if message := message_in(record):
                note_message(facts, message, record.get("timestamp"))
                yield message


def message_in(record: Record) -> Message | None:
    texts = part_texts(object_in(record, "message").get("parts"))
    if record.get("type") == "assistant":
        return visible_message("assistant", texts)
    if record.get("type") == "user" and record.get("subtype") in (None, "mid_turn_user_message"):
        typed = text_in(object_in(record, "systemPayload"), "displayText")
        return visible_message("user", [typed] if typed else texts)
    return None


def is_title(record: Record) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "custom_title"


def title_in(record: Record) -> Title | None:
    payload = object_in(record, "systemPayload")
    return read_title(payload.get("customTitle"), payload.get("titleSource"))


def last_title(transcript: Transcript) -> TitleScan:
    try:
        for record in transcript.records_backward(b'"custom_title"'):
            if is_title(record):
                return TitleScan(title_in(record))
    except Unscanned:
        return TitleScan(None, complete=False)
    return TitleScan(None)
