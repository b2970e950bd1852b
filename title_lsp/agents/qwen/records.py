"""Reads dialog, steps and titles from Qwen Code's records."""

import re
from collections.abc import Sequence

from title_lsp.agents.host.folders import folder_slug
from title_lsp.agents.parsing.entries import read_title, said
from title_lsp.agents.parsing.gemini_parts import (
    QWEN_ANSWERS,
    TOOLS,
    part_texts,
    parts_of_kind,
    result_events,
)
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import Event, tool_call
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.parsing.undone import Undone
from title_lsp.agents.qwen import commands
from title_lsp.json_values import Record, object_in, text_in
from title_lsp.session import Title
from title_lsp.times import read_time

OWN_FIELD = "titleLsp"
"""The field in which fed records keep what Qwen Code's format has no place for."""

# With no brace before it, the key is the record's own and not one inside a tool's output.
_NOISE = re.compile(
    rb"""\{"uuid":(?:"[\w-]*"|null),(?:"\w+":(?:"[^"]*"|null),)*?
        (?: (?P<result> "type":"tool_ ) | "subtype":"(?:ui_telemetry|attribution_snapshot)" )""",
    re.VERBOSE,
)
_FAILED = re.compile(rb"Exit Code: -?[1-9]")
_ANSWERS = QWEN_ANSWERS.encode()
_WORKTREE = re.compile(r"(.+)[/\\]\.qwen[/\\]worktrees[/\\].+")
_TYPED = (None, "mid_turn_user_message", "realtime_message")


def read_entries(transcript: Transcript, state: ReadState, stop: int, undone: Undone) -> None:
    summary = state.summary

    def matters(line: bytes) -> object:
        noise = summary.cwd is not None and _NOISE.match(line, 0, 600)
        if not noise:
            return True
        return noise["result"] and (
            state.log.is_waiting or b'"error":"' in line or _FAILED.search(line) or _ANSWERS in line
        )

    summary.titles = summary.titles or ()
    project = transcript.path.parts[-4 if summary.archived else -3]
    for record in transcript.records(state, undone.limit(stop), matters):
        time = read_time(record.get("timestamp"))
        if summary.cwd is None:
            summary.created_at = time
            state.notes["version"] = text_in(record, "version") or ""
        state.note_folder(_folder_in(record, project), project)
        summary.git_branch = text_in(record, "gitBranch") or summary.git_branch
        if is_title(record):
            state.note_title(title_in(record))
            commands.note_title(state)
        elif record.get("subtype") == "file_history_snapshot":
            summary.interactive = True
        elif record.get("subtype") == "slash_command":
            commands.note_command(state, object_in(record, "systemPayload"), time)
        else:
            if OWN_FIELD in record:
                summary.interactive = object_in(record, OWN_FIELD).get("interactive") is not False
            state.add(_events_in(record, time, state), undone.covers_record())
        if parent := text_in(object_in(record, "forkedFrom"), "sessionId"):
            state.note_inherited(parent)


def _folder_in(record: Record, project: str) -> str | None:
    """A session in one of Qwen Code's own worktrees is kept, and resumed, in the main folder."""
    folder = text_in(record, "cwd")
    worktree = _WORKTREE.fullmatch(folder) if folder and ".qwen" in folder else None
    is_under = worktree and folder_slug(worktree[1]).lower() == project.lower()
    return worktree[1] if worktree and is_under else folder


def _events_in(record: Record, time: str | None, state: ReadState) -> Sequence[Event]:
    kind, parts = record.get("type"), object_in(record, "message").get("parts")
    # An editor may feed a thought that is marked only by its signature.
    texts = part_texts(parts, signed=OWN_FIELD not in record)
    if kind == "assistant":
        events: list[Event] = [*said("assistant", texts, time)]
        for call in parts_of_kind(parts, "functionCall"):
            name = call.get("name")
            events.append(tool_call(TOOLS, name, call.get("args"), time, call.get("id") or name))
        return events
    if kind == "tool_result":
        return result_events(parts, object_in(record, "toolCallResult").get("status"), time)
    if kind == "user":
        command = commands.expanded_in(texts, time, state)
        if record.get("subtype") in _TYPED:
            typed = command or text_in(object_in(record, "systemPayload"), "displayText")
            return said("user", [typed] if typed else texts, time)
    return []


def is_fed_reply(record: Record) -> bool:
    texts = part_texts(object_in(record, "message").get("parts"), signed=False)
    return record.get("type") == "assistant" and any(map(str.strip, texts))


def is_title(record: Record) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "custom_title"


def title_in(record: Record) -> Title | None:
    payload = object_in(record, "systemPayload")
    return read_title(payload.get("customTitle"), payload.get("titleSource"))
