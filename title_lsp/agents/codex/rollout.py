"""Reads dialog and steps from a Codex rollout.

The dialog comes from events. The `response_item` lines repeat it, mixed with injected context,
and are all that the first format has.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.agent import COPY, SUBAGENT, Facts, Rewritten, pass_over
from title_lsp.agents.codex import rollout_files, tools
from title_lsp.agents.parsing.fields import (
    PLAIN_MEMBERS,
    answers_in,
    block_texts,
    decoded,
    note_entries,
    object_in,
    said,
    text_in,
)
from title_lsp.agents.parsing.transcript import Record, Transcript, parse_records
from title_lsp.agents.parsing.undone import Span, Undone
from title_lsp.session import Entry, Role
from title_lsp.times import read_time

_ITEM_ROLES: dict[str | None, Role] = {"UserMessage": "user", "AgentMessage": "assistant"}
_LEGACY_ROLES: dict[str | None, Role] = {"user_message": "user", "agent_message": "assistant"}
_BARE_ROLES: dict[str | None, Role] = {"user": "user", "assistant": "assistant"}
_INTERACTIVE: dict[str | None, bool] = {"cli": True, "vscode": True, "exec": False, "mcp": False}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")

_KIND = re.compile(
    rb"""\{%(plain)s "type":\ ?"(?:
        (?:event_msg|response_item)",\ ?"payload":\ ?\{"type":\ ?"
        (?:item_completed",\ ?%(plain)s "item":\ ?\{"type":\ ?")?
    )?+(\w++)"""
    % {b"plain": PLAIN_MEMBERS},
    re.VERBOSE,
)
# The first three are met only where a line's keys are in another order than Codex's.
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


def read_entries(transcript: Transcript, facts: Facts, stop: int, home: Path) -> Iterator[Entry]:
    path = transcript.path
    if facts.skipped == SUBAGENT or not (thread := rollout_files.thread_id(path)):
        yield from pass_over(transcript, facts, SUBAGENT if facts.skipped == SUBAGENT else COPY)
    elif not rollout_files.is_compressed(path):
        facts.session_id = thread
        yield from _read(transcript, facts, stop, home)
    elif facts.offset == 0:
        facts.session_id = thread
        try:
            with rollout_files.opened(path) as unpacked:
                yield from _read(unpacked, facts, unpacked.size, home)
        except rollout_files.Unreadable as error:
            pass_over(transcript, facts, str(error))
        facts.offset = transcript.size
    elif facts.offset != transcript.size:
        raise Rewritten


def _read(transcript: Transcript, facts: Facts, stop: int, home: Path | None) -> Iterator[Entry]:
    """With no `home`, this is an ancestor, of which nothing past `stop` counts."""
    folder = _quoted(facts.cwd)

    def matters(line: bytes) -> bool:
        kind, form = _kind_of(line), facts.notes.get("form")
        if kind is None or kind in _ALWAYS_READ:
            return True
        if kind == b"turn_context":
            return folder not in line
        if kind.endswith(b"_output"):
            if form == "items":
                return b'{\\"answers\\"' in line
            return not (_SUCCEEDED.search(line, 0, 500) or b'exit_code\\":0,' in line[-200:])
        if kind.endswith(b"_call"):
            return form != "items"
        if kind.endswith(b"ToolCall"):
            return b'"failed"' in line
        return kind == b"message" and form == "bare"

    undone = _Rollbacks(transcript, facts, None if home else stop)
    for record in transcript.records(facts, undone.limit(stop), matters):
        kind, payload = record.get("type"), object_in(record, "payload")
        # A legacy fork copies its parent's header after its own.
        if facts.cwd is None and (kind == "session_meta" or (kind is None and "id" in record)):
            header = payload or record
            if kind is None:
                facts.notes["form"] = "bare"
            _read_header(header, facts)
            folder = _quoted(facts.cwd)
            if home and _is_spawned(header):
                yield from pass_over(transcript, facts, SUBAGENT)
                return
            if home and "history_base" in header:
                yield from _inherited(transcript.path, home)
        elif kind == "turn_context" and facts.cwd is not None:
            facts.cwd = text_in(payload, "cwd") or facts.cwd
            folder = _quoted(facts.cwd)
        else:
            entries = _entries_in(record, facts)
            note_entries(facts, entries)
            if not undone.covers_record():
                yield from entries


def _kind_of(line: bytes) -> bytes | None:
    """The innermost type of a line, as its first bytes give it."""
    match = _KIND.match(line, 0, 1024)
    return match[1] if match else None


def _quoted(folder: str | None) -> bytes:
    return b'"cwd":' + json.dumps(folder, ensure_ascii=False).encode(errors="replace")


def _read_header(header: Record, facts: Facts) -> None:
    facts.cwd = text_in(header, "cwd") or ""
    facts.created_at = read_time(header.get("timestamp"))
    facts.git_branch = text_in(object_in(header, "git"), "branch")
    facts.interactive = _INTERACTIVE.get(text_in(header, "source"))
    # The file that follows an undo is the newer one, even before anything is said in it.
    if header.get("history_base") or facts.notes.get("form") == "bare":
        facts.updated_at = facts.created_at


def _is_spawned(header: Record) -> bool:
    spawned = object_in(header, "source").keys() & {"subagent", "internal"}
    return bool(spawned) or header.get("thread_source") == "subagent"


def _inherited(path: Path, home: Path) -> Iterator[Entry]:
    for ancestor, end in rollout_files.ancestors(path, home):
        with suppress(OSError, rollout_files.Unreadable), rollout_files.opened(ancestor) as earlier:
            yield from _read(earlier, Facts(), end, None)


def _entries_in(record: Record, facts: Facts) -> list[Entry]:
    body, time = object_in(record, "payload") or record, read_time(record.get("timestamp"))
    kind, item, notes = text_in(body, "type"), object_in(body, "item"), facts.notes
    if kind in _CALLS:
        return [] if notes.get("form") == "items" else tools.call_steps(body, time)
    if kind in _OUTPUTS:
        entries = tools.output_entries(body, time)
        return [e for e in entries if e.role == "user" or notes.get("form") != "items"]
    if kind == "thread_goal_updated":
        goal, earlier = text_in(object_in(body, "goal"), "objective"), notes.get("goal")
        notes["goal"] = goal
        return said("user", [f"/goal {goal}"], time) if goal and goal != earlier else []
    if kind == "message" and body is record and (role := _BARE_ROLES.get(text_in(body, "role"))):
        form, texts = "bare", block_texts(body.get("content"))
        if not facts.cwd and (named := _FOLDER.search("\n".join(texts))) and role == "user":
            facts.cwd = named[1].strip()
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
    # A file that held both forms would say everything twice.
    if notes.setdefault("form", form) != form:
        return []
    return _typed(texts, time) if role == "user" else said(role, texts, time)


def _typed(texts: list[str], time: str | None) -> list[Entry]:
    entries = said("user", texts, time)
    # Its desktop app puts files, pages and other context above this heading.
    _, heading, request = ("\n" + "".join(e.text for e in entries)).rpartition(_REQUEST_HEADING)
    if (request := request.strip()).startswith(f"<{_REPLY}>"):
        reply = request.removeprefix(f"<{_REPLY}>").removesuffix(f"</{_REPLY}>")
        return answers_in(decoded(reply) or reply, time)
    return said("user", [request], time) if heading else entries
