"""Reads the live branch and the titles from pi's records."""

import re
from collections.abc import Iterator

from title_lsp.agents.parsing.entries import block_texts, read_title, said
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import Event, Result, Tools, error_step, shell_call, tool_call
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.pi import tree
from title_lsp.agents.source import COPY
from title_lsp.json_values import Record, object_in, objects, text_in
from title_lsp.session import Title
from title_lsp.times import read_time

SOURCE_FIELD = "titleSource"
"""Marks our own auto titles. pi ignores it, and makes no title itself."""

_TOOLS: Tools = {
    **dict.fromkeys(("bash", "powershell"), ("run", ["command"])),
    **dict.fromkeys(("edit", "write"), ("edit", ["path"])),
    "read": ("read", ["path"]),
}
_PARENT = re.compile(r"Z_([\w.-]+)\.jsonl\Z")
# The extension for subagents forks the user's session, and adds this prompt.
_DELEGATION = re.compile(
    r"(?:<file name=.*+|Task:|\[(?:Read from|Write to): [^\]\n]*+\]|# Task for .*+|\s)*+"
    r"You are a delegated subagent running from a fork"
)
# Extensions add tools that ask the user, and they report the answer in these words.
_ANSWER = re.compile(
    r"^(?:[\w -]{1,40}: )?[Uu]ser (?:answered|selected|wrote): (?:\d+\. )?(.*)", re.MULTILINE
)
_SKILL = re.compile(r'<skill name="([^"\n]+)" location="[^"\n]*">\n.*?\n</skill>\s*', re.DOTALL)
_FILE = re.compile(r'<file name="([^"\n]+)">(?:\n.*?\n|[^\n]*)</file>(?:\n|\Z)', re.DOTALL)


def read_entries(transcript: Transcript, state: ReadState, stop: int) -> None:
    undone, notes = tree.Abandoned(transcript, state), state.notes
    state.summary.titles = state.summary.titles or ()
    for record in transcript.records(state, undone.limit(stop), bool):
        if not notes.get("has_header"):
            notes["has_header"] = True
            _read_header(record, transcript.path.stem, state)
        if not state.summary.session_id:
            continue
        if is_title(record):
            state.note_title(title_in(record))
        state.add([*_events_in(record)], undone.covers_record())
        message = object_in(record, "message")
        if message.get("role") == "user" and not undone.covers_record():
            notes["delegated"] = any(map(_DELEGATION.match, block_texts(message.get("content"))))


def _read_header(record: Record, file_name: str, state: ReadState) -> None:
    if record.get("type") != "session" or not (session_id := text_in(record, "id")):
        return
    # Its name ends in its id, so what follows that came from a sync tool.
    if f"Z_{session_id}" in file_name and not file_name.endswith(session_id):
        state.summary.skipped = COPY
    else:
        state.summary.session_id, state.summary.cwd = session_id, text_in(record, "cwd")
        state.summary.created_at = read_time(record.get("timestamp"))
        if parent := _PARENT.search(text_in(record, "parentSession") or ""):
            state.note_fork(parent[1], state.summary.created_at)


def _events_in(record: Record) -> Iterator[Event]:
    message = object_in(record, "message") if record.get("type") == "message" else {}
    role, content = message.get("role"), message.get("content")
    time = read_time(record.get("timestamp"))
    if role == "user":
        yield from said("user", [*map(_typed, block_texts(content))], time)
    elif role == "assistant":
        yield from said("assistant", ["\n\n".join(block_texts(content))], time)
        for block in objects(content):
            if block.get("type") == "toolCall":
                name, arguments = block.get("name"), block.get("arguments")
                yield tool_call(_TOOLS, name, arguments, time, block.get("id"))
    elif role == "toolResult":
        output, failed = "\n".join(block_texts(content)), bool(message.get("isError"))
        yield Result(message.get("toolCallId"), output, failed, time)
        yield from error_step(output, time) if failed else ()
        if re.search("^ask|question", str(message.get("toolName"))):
            yield from said("user", _ANSWER.findall(output), time)
    elif role == "bashExecution":
        output, failed = text_in(message, "output") or "", bool(message.get("exitCode"))
        yield from shell_call(message.get("command"), time).finish(output, failed, time)
        yield from error_step(output, time) if failed else ()


def _typed(text: str) -> str:
    """pi puts a skill's text, or that of each `@file` argument, before the user's words."""
    if skill := _SKILL.match(text):
        return f"/skill:{skill[1]} {text[skill.end() :]}"
    # Text from a pipe comes first.
    position = start = text.find('<file name="')
    names = []
    while start >= 0 and (file := _FILE.match(text, position)):
        names.append("@" + re.split(r"[/\\]", file[1])[-1])
        position = file.end()
    return text[:start] + " ".join([*names, text[position:]]) if names else text


def is_title(record: Record) -> bool:
    return record.get("type") == "session_info"


def title_in(record: Record) -> Title | None:
    return read_title(record.get("name"), record.get(SOURCE_FIELD, "manual"))
