"""Reads the dialog and the steps from Copilot CLI's events."""

import re
from collections.abc import Iterator, Sequence

from title_lsp.agents.copilot.names import checksums_of
from title_lsp.agents.parsing.entries import said, version_of
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import Call, Event, Result, Tools, error_step, tool_call
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.json_values import Record, as_object, object_in, text_in
from title_lsp.session import Entry
from title_lsp.times import read_time

# These are most of a file's bytes.
_UNUSED = re.compile(rb'\{"type":"(?:system\.|hook\.|skill\.|session\.(?:usage|binary|compaction))')
_OPENING = re.compile(rb'"type": ?"(?:user\.message|session\.resume)"')
_RECORDS_HEADLESS_SINCE = (1, 0, 102)
_MAX_CHECKSUMS = 400

# Earlier versions, and VS Code, put these in the text that is shown as the user's.
_INJECTED = re.compile(
    r"""^<(skill-context|system_reminder|reminder|attachments)\b[^<>\n]*>
        .*? (?:</\1>|\Z)
      | </?user_query> | \A\[\[PLAN\]\]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)

_TOOLS: Tools = {
    **dict.fromkeys(("bash", "powershell", "local_shell"), ("run", ["command"])),
    **dict.fromkeys(
        ("edit", "create", "str_replace_editor", "str_replace", "insert"), ("edit", ["path"])
    ),
    "view": ("read", ["path"]),
    "apply_patch": ("patch", ["input", "patch"]),
}
# A fork copies its parent's events, and then adds this message.
_FORKED = re.compile(r'Forked from (?:"(?:[^"\\]|\\.)*" \()?([0-9a-f-]{36})')
_EXIT_LINE = re.compile(r"<(?:exited|shellId: .{1,100} completed) with exit code (-?\d+)>\s*\Z")
_ANSWER = re.compile(r"User (?:responded|selected):(.*)", re.DOTALL)
_FEEDBACK = re.compile(
    r"(?:The user rejected this tool call|Plan not approved)\. User feedback:"
    r"(.*?)(?:\n\nPlease update the plan based on this|\Z)",
    re.DOTALL,
)


def read_entries(transcript: Transcript, state: ReadState, stop: int) -> None:
    notes = state.notes
    for event in transcript.records(state, stop, lambda line: not _UNUSED.match(line)):
        kind, data = event.get("type"), object_in(event, "data")
        if _is_from_subagent(event):
            continue
        if isinstance(kind, str) and kind.startswith("session."):
            _note_session(kind, data, state)
        elif prompt := _prompt_in(event):
            checksums = notes.setdefault("openings", [])
            if not notes.get("opened") and len(checksums) < _MAX_CHECKSUMS:
                checksums += checksums_of(prompt)
            notes["opened"] = True
        state.add(_events_in(event, notes.setdefault("asked", [])))


def openings(transcript: Transcript) -> Iterator[str]:
    """The first prompt of each run, which Copilot CLI may have used as the name."""
    opened = False
    for event in transcript.records(Progress(), transcript.size, _OPENING.search):
        if event.get("type") == "session.resume":
            opened = False
        elif not opened and not _is_from_subagent(event) and (prompt := _prompt_in(event)):
            opened = True
            yield prompt


def prompt_entries(text: str, time: str | None) -> list[Entry]:
    return said("user", _INJECTED.sub("", text), time)


def _is_from_subagent(event: Record) -> bool:
    return bool(event.get("agentId") or object_in(event, "data").get("parentToolCallId"))


def _prompt_in(event: Record) -> str | None:
    is_prompt = event.get("type") == "user.message"
    return text_in(object_in(event, "data"), "content") if is_prompt else None


def _note_session(kind: str, data: Record, state: ReadState) -> None:
    summary = state.summary
    if kind == "session.start":
        state.notes["id"] = text_in(data, "sessionId")
        summary.created_at = read_time(data.get("startTime"))
        version = version_of(data.get("copilotVersion"))
        # Only the terminal interface records its choice of model at the start.
        summary.interactive = False if version >= _RECORDS_HEADLESS_SINCE else None
    elif kind == "session.model_change":
        summary.interactive = data.get("source") == "startup" or summary.interactive or None
    elif kind == "session.info" and (forked := _FORKED.match(text_in(data, "message") or "")):
        state.note_inherited(forked[1])
    elif kind == "session.resume":
        state.notes["opened"] = False
    context = data if kind == "session.context_changed" else object_in(data, "context")
    cwd = text_in(context, "cwd")
    if cwd and kind in ("session.start", "session.resume", "session.context_changed"):
        summary.cwd, summary.git_branch = cwd, text_in(context, "branch")


def _events_in(event: Record, asked: list[object]) -> Sequence[Event]:
    """`asked` has the open calls whose result will be the user's answer."""
    kind, data = event.get("type"), object_in(event, "data")
    time = read_time(event.get("timestamp"))
    if kind == "user.message":
        source = text_in(data, "source") or "user"
        typed = source == "user" or source.startswith("command-")
        if not typed or data.get("isAutopilotContinuation"):
            return []
        return prompt_entries(text_in(data, "content") or "", time)
    if kind == "assistant.message":
        return said("assistant", [text_in(data, "content") or ""], time)
    if kind == "session.task_complete":
        return said("assistant", [text_in(data, "summary") or ""], time)
    if kind in ("tool.execution_start", "tool.user_requested"):
        if data.get("toolName") in ("ask_user", "exit_plan_mode"):
            asked.append(data.get("toolCallId"))
        return [_call(data, time)]
    if kind == "tool.execution_complete":
        if answers := data.get("toolCallId") in asked:
            asked.remove(data.get("toolCallId"))
        return _result_events(data, answers, time)
    return []


def _call(data: Record, time: str | None) -> Call:
    name, arguments = data.get("toolName"), data.get("arguments")
    if name == "str_replace_editor" and as_object(arguments).get("command") == "view":
        name = "view"
    return tool_call(_TOOLS, name, arguments, time, data.get("toolCallId"))


def _result_events(data: Record, answers: bool, time: str | None) -> list[Event]:
    failed = data.get("success") is False
    output = text_in(object_in(data, "result"), "content") or ""
    if failed:
        output = text_in(object_in(data, "error"), "message") or output
    # A command that failed still counts as a success. Earlier versions say so in the text alone.
    ending = _EXIT_LINE.search(output[-200:])
    code = object_in(data, "shellExecution").get("exitCode", ending and ending[1] != "0")
    result = Result(data.get("toolCallId"), output, failed or bool(code), time)
    if (answers or failed) and (words := _ANSWER.match(output) or _FEEDBACK.match(output)):
        return [result, *said("user", words[1], time)]
    return [result, *(error_step(output, time) if result.failed else [])]
