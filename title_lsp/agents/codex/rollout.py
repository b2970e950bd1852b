"""Reads dialog and steps from a Codex rollout.

The dialog comes from events. The `response_item` lines repeat it, mixed with injected context,
and are all that the first format has.
"""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.codex import rollout_files, tools
from title_lsp.agents.parsing.entries import answers_in, block_texts, said
from title_lsp.agents.parsing.state import ReadState, Rewritten
from title_lsp.agents.parsing.steps import Event
from title_lsp.agents.parsing.transcript import Transcript, parse_records
from title_lsp.agents.parsing.undone import Span, Undone
from title_lsp.agents.source import COPY, SUBAGENT
from title_lsp.json_values import Record, object_in, parse_json, text_in
from title_lsp.session import Entry, Role
from title_lsp.times import read_time, time_after

_ITEM_ROLES: dict[str | None, Role] = {"UserMessage": "user", "AgentMessage": "assistant"}
_LEGACY_ROLES: dict[str | None, Role] = {"user_message": "user", "agent_message": "assistant"}
_BARE_ROLES: dict[str | None, Role] = {"user": "user", "assistant": "assistant"}
_INTERACTIVE: dict[str | None, bool] = {"cli": True, "vscode": True, "exec": False, "mcp": False}
_COPY_SECONDS = 0.5
_PLAN_BUTTON = "Implement the plan."
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")

# An object's leading members that hold no object, list or escape. What follows them is a key of
# the same object, so text in a message cannot be mistaken for it.
_PLAIN_MEMBERS = rb'(?:"\w++":\ ?(?:"[^"\\]*+"|[\w.]++),\ ?)*?'
_KIND = re.compile(
    rb"""\{%(plain)s "type":\ ?"(?:
        (?:event_msg|response_item)",\ ?"payload":\ ?\{"type":\ ?"
        (?:item_completed",\ ?%(plain)s "item":\ ?\{"type":\ ?")?
    )?+(\w++)"""
    % {b"plain": _PLAIN_MEMBERS},
    re.VERBOSE,
)
# The first three occur only where a line's keys are in another order than Codex's.
_ALWAYS_READ = set(
    b"""
    event_msg response_item item_completed session_meta user_message agent_message
    thread_goal_updated UserMessage AgentMessage Plan CommandExecution FileChange ImageView
""".split()
)
_SUCCEEDED = re.compile(rb"(?:exited with code|Exit code:) 0\\n")
_FOLDER = re.compile(r"(?:<cwd>|\nCurrent working directory: )([^<\n]+)")
_REQUEST_HEADING = "\n## My request:"
_REPLY = "send_user_message_question_reply"


class _Rollbacks(Undone):
    def only_adds(self) -> bool:
        return not any(b'"thread_rolled_back"' in block for block in self.blocks())

    def find(self) -> Iterator[Span]:
        turns: list[int] = []
        is_running = has_prompt = False
        for line in self.lines():
            kind, end = _kind_of(line), self.progress.offset
            if kind in (b"task_started", b"task_complete", b"turn_aborted"):
                is_running, has_prompt = kind == b"task_started", False
            elif kind in (b"user_message", b"UserMessage"):
                # What the user adds while a turn runs is part of that turn.
                if not (is_running and has_prompt):
                    turns.append(end - len(line))
                has_prompt = True
            elif kind == b"thread_rolled_back":
                record = next(iter(parse_records(line)), {})
                count = object_in(record, "payload").get("num_turns")
                if isinstance(count, int) and count > 0 and turns:
                    yield turns[-count:][0], end
                    del turns[-count:]
                is_running = False


def read_entries(transcript: Transcript, state: ReadState, stop: int, home: Path) -> None:
    path, summary = transcript.path, state.summary
    if summary.skipped == SUBAGENT or not (thread := rollout_files.thread_id(path)):
        state.skip(transcript, SUBAGENT if summary.skipped == SUBAGENT else COPY)
        return
    summary.session_id = thread
    if not rollout_files.is_compressed(path):
        _read(transcript, state, stop, home)
    elif state.offset == 0:
        try:
            with rollout_files.opened(path) as unpacked:
                _read(unpacked, state, unpacked.size, home)
        except rollout_files.Unreadable as error:
            state.skip(transcript, str(error))
        state.offset = transcript.size
    elif state.offset != transcript.size:
        raise Rewritten


def _read(transcript: Transcript, state: ReadState, stop: int, home: Path | None) -> None:
    """With no `home`, this file is an ancestor, which counts only up to `stop`."""
    summary = state.summary
    folder = _cwd_field(summary.cwd)

    def matters(line: bytes) -> bool:
        kind, form = _kind_of(line), state.notes.get("form")
        if kind is None or kind in _ALWAYS_READ:
            return True
        if kind == b"turn_context":
            return folder not in line
        if kind.endswith(b"_output"):
            if form == "items":
                return b'{\\"answers\\"' in line
            return state.log.is_waiting or not (
                _SUCCEEDED.search(line, 0, 500) or b'exit_code\\":0,' in line[-200:]
            )
        if kind.endswith(b"_call"):
            return form != "items"
        if kind.endswith(b"ToolCall"):
            return b'"failed"' in line
        return kind == b"message" and form == "bare"

    undone = _Rollbacks(transcript, state, None if home else stop)
    for record in transcript.records(state, undone.limit(stop), matters):
        kind, payload = record.get("type"), object_in(record, "payload")
        # A legacy fork copies its parent's header after its own.
        if summary.cwd is None and (kind == "session_meta" or (kind is None and "id" in record)):
            header = payload or record
            if kind is None:
                state.notes["form"] = "bare"
            _read_header(header, state)
            folder = _cwd_field(summary.cwd)
            if home and _is_spawned(header):
                state.skip(transcript, SUBAGENT)
                return
            if home and "history_base" in header:
                _inherit(transcript.path, state, home)
            elif (parent := text_in(header, "forked_from_id")) and summary.created_at:
                # A legacy fork writes its parent's lines again, with the time of the fork.
                copied_at = read_time(record.get("timestamp")) or summary.created_at
                state.note_fork(parent, time_after(copied_at, _COPY_SECONDS))
        elif kind == "turn_context" and summary.cwd is not None:
            summary.cwd = text_in(payload, "cwd") or summary.cwd
            folder = _cwd_field(summary.cwd)
        else:
            state.add(_events_in(record, state), undone.covers_record())


def _kind_of(line: bytes) -> bytes | None:
    """The innermost `type` of a line, read from its first bytes."""
    match = _KIND.match(line, 0, 1024)
    return match[1] if match else None


def _cwd_field(folder: str | None) -> bytes:
    return b'"cwd":' + json.dumps(folder, ensure_ascii=False).encode(errors="replace")


def _read_header(header: Record, state: ReadState) -> None:
    summary = state.summary
    summary.cwd = state.notes["first_folder"] = text_in(header, "cwd") or ""
    summary.created_at = read_time(header.get("timestamp"))
    summary.git_branch = text_in(object_in(header, "git"), "branch")
    summary.interactive = _INTERACTIVE.get(text_in(header, "source"))
    # The file that follows an undo is the newer one, even before anything is said in it.
    if header.get("history_base") or state.notes.get("form") == "bare":
        summary.updated_at = summary.created_at


def _is_spawned(header: Record) -> bool:
    spawned = object_in(header, "source").keys() & {"subagent", "internal"}
    return bool(spawned) or header.get("thread_source") == "subagent"


def _inherit(path: Path, state: ReadState, home: Path) -> None:
    for ancestor, end in rollout_files.ancestors(path, home):
        with suppress(OSError, rollout_files.Unreadable), rollout_files.opened(ancestor) as earlier:
            _read(earlier, inherited := ReadState(), end, None)
            state.add(inherited.log.entries)
        if (parent := rollout_files.thread_id(ancestor)) and parent != state.summary.session_id:
            state.note_inherited(parent)


def _events_in(record: Record, state: ReadState) -> Sequence[Event]:
    body, time = object_in(record, "payload") or record, read_time(record.get("timestamp"))
    kind, item, notes = text_in(body, "type"), object_in(body, "item"), state.notes
    if kind in _CALLS:
        return [] if notes.get("form") == "items" else [tools.call_in(body, time, state)]
    if kind in _OUTPUTS:
        output = "\n".join(block_texts(body.get("output")))
        if (answers := tools.answers(output, time)) or notes.get("form") == "items":
            return answers
        return tools.result_events(body.get("call_id"), output, time, state)
    if kind == "thread_goal_updated":
        goal, earlier = text_in(object_in(body, "goal"), "objective"), notes.get("goal")
        notes["goal"] = zlib.crc32(ascii(goal).encode())
        return said("user", [f"/goal {goal}"], time) if goal and notes["goal"] != earlier else []
    if kind == "message" and body is record and (role := _BARE_ROLES.get(text_in(body, "role"))):
        form, texts = "bare", block_texts(body.get("content"))
        if not state.summary.cwd and (named := _FOLDER.search("\n".join(texts))) and role == "user":
            state.summary.cwd = named[1].strip()
    elif record.get("type") != "event_msg":
        return []
    elif role := _LEGACY_ROLES.get(kind):
        form, texts = "legacy", block_texts(body.get("message"))
    elif kind != "item_completed":
        return []
    elif role := _ITEM_ROLES.get(text_in(item, "type")):
        form, texts = "items", block_texts(item.get("content"))
    elif item.get("type") == "Plan":
        return said("assistant", block_texts(item.get("text")), time)
    else:
        return tools.item_steps(item, time) if notes.get("form", "items") == "items" else []
    # In a file with both forms, every message would appear twice.
    if notes.setdefault("form", form) != form:
        return []
    return _typed(texts, time) if role == "user" else said(role, texts, time)


def _typed(texts: list[str], time: str | None) -> list[Entry]:
    entries = [] if texts == [_PLAN_BUTTON] else said("user", texts, time)
    # Its desktop app puts files, pages and other context above this heading.
    _, heading, request = ("\n" + "".join(e.text for e in entries)).rpartition(_REQUEST_HEADING)
    if (request := request.strip()).startswith(f"<{_REPLY}>"):
        reply = request.removeprefix(f"<{_REPLY}>").removesuffix(f"</{_REPLY}>")
        return answers_in(parse_json(reply) or reply, time)
    return said("user", [request], time) if heading else entries
