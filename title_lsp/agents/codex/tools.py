"""Reads what Codex did: from items in newer rollouts, and from the model's calls in older ones."""

import re
import shlex

from title_lsp.agents.parsing import shell
from title_lsp.agents.parsing.entries import answers_in, block_texts
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.steps import (
    Call,
    Event,
    Result,
    Tools,
    error_step,
    file_step,
    shell_call,
    tool_call,
)
from title_lsp.json_values import Record, as_object, object_in, objects, text_in
from title_lsp.session import Entry

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_TOOLS: Tools = {
    "apply_patch": ("patch", ["input"]),
    **dict.fromkeys(("read_file", "view_image"), ("read", ["file_path", "path"])),
}
_REFUSED = re.compile(r"(?:[\w ]{1,20} )?(?:rejected|aborted)\b")
_SCRIPT_FLAGS = ("-c", "-lc", "-Command", "/c")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_FAILED = re.compile(r"(?:error|failed|execution error|[\w ]{1,30} failed)\b")


def item_steps(item: Record, time: str | None) -> list[Entry]:
    kind, status = item.get("type"), item.get("status")
    failed = status == "failed" or item.get("exit_code") not in (None, 0, "0")
    output = text_in(item, "aggregated_output") or text_in(item, "stderr") or ""
    steps = []
    if kind == "CommandExecution":
        call = shell_call(_script(item.get("command")), time)
        steps += call.finish(output, failed or status == "declined", time)
        for part in objects(item.get("parsed_cmd")):
            steps += file_step(part.get("path"), time) if part.get("type") == "read" else []
    elif kind == "ImageView":
        steps += file_step(item.get("path"), time)
    for path, change in object_in(item, "changes").items():
        for each in (path, as_object(change).get("move_path")):
            steps += file_step(each, time, changed=status not in ("failed", "declined"))
    if failed:
        result = "\n".join(block_texts(object_in(item, "result").get("content")))
        steps += error_step(output or object_in(item, "error").get("message") or result, time)
    return steps


def call_in(call: Record, time: str | None, state: ReadState) -> Call:
    arguments, call_id = as_object(call.get("action") or call.get("arguments")), call.get("call_id")
    if call.get("name") == "write_stdin":
        # Its output continues that of the command which is still running.
        started = state.notes.setdefault("started_by", {})
        if first_call := started.pop(str(arguments.get("session_id")), None):
            started[str(call_id)] = first_call
    if call.get("name") in _SHELLS or call.get("type") == "local_shell_call":
        return shell_call(_script(arguments.get("cmd") or arguments.get("command")), time, call_id)
    return tool_call(_TOOLS, call.get("name"), call.get("input") or arguments, time, call_id)


def answers(output: str, time: str | None) -> list[Entry]:
    fields = as_object(output) if output.startswith("{") and '"answers"' in output else {}
    return answers_in(fields["answers"], time) if list(fields) == ["answers"] else []


def result_events(call_id: object, text: str, time: str | None, state: ReadState) -> list[Event]:
    """A call's output, in any of the three forms that it has had."""
    head, _, printed = text.partition("\nOutput:\n")
    started = state.notes.setdefault("started_by", {})
    call_id = started.pop(str(call_id), call_id)
    if (running := _RUNNING.search(head, 0, 300)) and not shell.reports_commit(printed):
        if state.log.is_waiting:
            started[running[1]] = call_id
        return []
    if text.startswith("{") and (fields := as_object(text)):
        text = text_in(fields, "output") or ""
        failed = bool(object_in(fields, "metadata").get("exit_code"))
    elif exited := _EXIT.search(head, 0, 300):
        text, failed = printed, int(exited[1]) != 0
    else:
        failed = bool(_FAILED.match(text))
    outcome = Result(call_id, text, failed or bool(_REFUSED.match(text)), time)
    return [outcome, *(error_step(text, time) if failed else [])]


def _script(command: object) -> object:
    """The text of a command that may be stored as a list of arguments."""
    if isinstance(command, list) and command and all(isinstance(word, str) for word in command):
        if command[0] == "apply_patch":
            return "\n".join(command)
        is_script = len(command) > 2 and command[-2] in _SCRIPT_FLAGS
        return command[-1] if is_script else shlex.join(command)
    return command
