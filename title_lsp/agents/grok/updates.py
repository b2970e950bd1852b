"""Reads the dialog and the steps from Grok Build's log of Agent Client Protocol updates."""

import re
from collections.abc import Iterator
from itertools import groupby

from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import Event, Result, Tools, error_step, tool_call
from title_lsp.agents.parsing.transcript import Progress, Transcript, parse_records
from title_lsp.agents.parsing.undone import Span, Undone
from title_lsp.json_values import Record, dig, object_in, objects, text_in
from title_lsp.session import Role
from title_lsp.times import read_milliseconds

_USER, _REWIND = "user_message_chunk", "rewind_marker"
_ROLES: dict[object, Role] = {_USER: "user", "agent_message_chunk": "assistant"}
_TURN = re.compile(f'"(?:{_USER}|{_REWIND})"'.encode())
_PATHS = ["file_path", "target_file", "filePath", "path"]
_TOOLS: Tools = {
    **dict.fromkeys(("run_terminal_command", "run_terminal_cmd", "bash"), ("run", ["command"])),
    **dict.fromkeys(("write", "edit", "search_replace", "hashline_edit"), ("edit", _PATHS)),
    **dict.fromkeys(("read", "read_file", "hashline_read"), ("read", _PATHS)),
    "apply_patch": ("patch", ["patch", "input"]),
}
_INTERJECTION = re.compile(
    r"The user (?:sent a message|interrupted)[^\n]*\n<user_query>(.*)</user_query>", re.DOTALL
)
_ANSWERED = re.compile(r"User has answered your questions: (.*)\. You can now continue", re.DOTALL)
_ANSWER = re.compile(r'"="(?!Other" user)(.*?)"(?=, "| user notes: | selected preview:|\Z)')
_NOTE = re.compile(r' user notes: (.*?)(?=, "[^"]*"="|\Z)', re.DOTALL)
_PLAN_FEEDBACK = "The user wants to revise the plan. The user said:"


def read_entries(transcript: Transcript, state: ReadState, stop: int) -> None:
    rewinds = _Rewinds(transcript, state)
    records = transcript.records(state, rewinds.limit(stop), bool)
    marked = ((record, rewinds.covers_record()) for record in records)
    for (role, _, is_undone), run in groupby(marked, lambda m: (*_message_key(m[0]), m[1])):
        chunks = [record for record, _ in run]
        for group in [chunks] if role else ([record] for record in chunks):
            meta = object_in(object_in(group[0], "params"), "_meta")
            time = read_milliseconds(meta.get("agentTimestampMs")) or _written_at(group[0])
            updates = [*map(_update_in, group)]
            text = map(_typed if role == "user" else _text_in, updates)
            events = said(role, [*text], time) if role else [*_tool_events(updates[0], time)]
            state.add(events, is_undone)
            # A fork's copies keep their ids, which start with that of their first session.
            if not (text_in(meta, "eventId") or "").startswith(transcript.path.parent.name):
                state.notes["inherited"] = state.count
        # The next chunk may continue the last message.
        state.pending["message"] = role


def first_prompt(transcript: Transcript) -> str:
    records = transcript.records(Progress(), transcript.size, _TURN.search)
    return _text_in(_update_in(next(records, {})))


class _Rewinds(Undone):
    def only_adds(self) -> bool:
        return not any(_REWIND.encode() in block for block in self.blocks())

    def find(self) -> Iterator[Span]:
        starts: dict[int, int] = {}
        for line in filter(_TURN.search, self.lines()):
            for update in map(_update_in, parse_records(line)):
                end, target = self.progress.offset, update.get("target_prompt_index")
                if isinstance(index := dig(update, "_meta", "promptIndex"), int):
                    starts.setdefault(index, end - len(line))
                elif update.get("sessionUpdate") == _REWIND and isinstance(target, int):
                    yield from [(starts.pop(n), end) for n in list(starts) if n >= target]


def _update_in(record: Record) -> Record:
    return object_in(object_in(record, "params"), "update")


def _written_at(record: Record) -> str | None:
    seconds = record.get("timestamp")
    return read_milliseconds(seconds * 1000) if isinstance(seconds, int) else None


def _message_key(record: Record) -> tuple[Role | None, object]:
    """Equal for the chunks of one message. The role is None for other updates."""
    update = _update_in(record)
    return _ROLES.get(text_in(update, "sessionUpdate")), dig(update, "_meta", "promptIndex")


def _text_in(holder: Record) -> str:
    return text_in(object_in(holder, "content"), "text") or ""


def _typed(update: Record) -> str:
    meta = object_in(update, "_meta") | object_in(object_in(update, "content"), "_meta")
    # A shell command that the user typed comes again as a tool call.
    if any(map(meta.get, ("hideFromScrollback", "hostTurn", "displayAsCron", "bash_command"))):
        return ""
    text = text_in(meta, "displayText") or _text_in(update)
    return wrapped[1] if (wrapped := _INTERJECTION.match(text)) else text


def _tool_events(update: Record, time: str | None) -> Iterator[Event]:
    call_id, status = update.get("toolCallId"), update.get("status")
    if update.get("sessionUpdate") == "tool_call":
        name = dig(update, "_meta", "x.ai/tool", "name") or update.get("title")
        yield tool_call(_TOOLS, name, update.get("rawInput"), time, call_id)
    if call_id and status in ("completed", "failed"):
        raw = object_in(update, "rawOutput")
        output = "\n".join(map(_text_in, objects(update.get("content"))))
        output = output or text_in(raw, "output_for_prompt") or ""
        failed = status == "failed" or bool(raw.get("exit_code"))
        yield Result(call_id, output, failed, time)
        if output.startswith(_PLAN_FEEDBACK):
            yield from said("user", output.removeprefix(_PLAN_FEEDBACK), time)
        elif answers := _ANSWERED.match(output):
            yield from said("user", _ANSWER.findall(answers[1]) + _NOTE.findall(answers[1]), time)
        elif failed:
            yield from error_step(output, time)
