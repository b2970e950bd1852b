"""Reads what Codex did: from items in newer rollouts, and from the model's calls in older ones."""

import re
import shlex

from title_lsp.agents.parsing.fields import answers_in, block_texts, decoded, object_in, text_in
from title_lsp.agents.parsing.patches import patch_steps
from title_lsp.agents.parsing.steps import command_step, error_step, file_step
from title_lsp.agents.parsing.transcript import Record
from title_lsp.session import Entry

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_SCRIPT_FLAGS = ("-c", "-lc", "-Command", "/c")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_FAILED = re.compile(r"(?:error|failed|execution error|[\w ]{1,30} failed)\b")


def item_steps(item: Record, time: str | None) -> list[Entry]:
    steps = []
    if item.get("type") == "CommandExecution":
        steps += _command(item.get("command"), time)
        parsed = item.get("parsed_cmd")
        for part in parsed if isinstance(parsed, list) else []:
            if isinstance(part, dict) and part.get("type") == "read":
                steps += file_step(part.get("path"), time)
    for path in object_in(item, "changes"):
        steps += file_step(path, time)
    if item.get("type") == "ImageView":
        steps += file_step(item.get("path"), time)
    if item.get("status") == "failed" or item.get("exit_code"):
        output = text_in(item, "aggregated_output") or text_in(item, "stderr")
        result = "\n".join(block_texts(object_in(item, "result").get("content")))
        steps += error_step(output or object_in(item, "error").get("message") or result, time)
    return steps


def call_steps(call: Record, time: str | None) -> list[Entry]:
    found = call.get("action") or decoded(call.get("arguments"))
    arguments = found if isinstance(found, dict) else {}
    if call.get("name") == "apply_patch":
        return patch_steps(call.get("input") or arguments.get("input"), time)
    if call.get("name") in _SHELLS or call.get("type") == "local_shell_call":
        return _command(arguments.get("cmd") or arguments.get("command"), time)
    is_read = call.get("name") in ("read_file", "view_image")
    return file_step(arguments.get("file_path") or arguments.get("path"), time) if is_read else []


def output_entries(result: Record, time: str | None) -> list[Entry]:
    """A failure, in any of the three forms that it has had, or the user's answers."""
    text = "\n".join(block_texts(result.get("output")))
    if text.startswith("{") and isinstance(fields := decoded(text), dict):
        failed = object_in(fields, "metadata").get("exit_code")
        if list(fields) == ["answers"]:
            return answers_in(fields["answers"], time)
        return error_step(fields.get("output"), time) if failed else []
    head, _, printed = text.partition("\nOutput:\n")
    if exited := _EXIT.search(head, 0, 300):
        return error_step(printed, time) if int(exited[1]) else []
    return error_step(text, time) if _FAILED.match(text) else []


def _command(command: object, time: str | None) -> list[Entry]:
    if isinstance(command, list) and command and all(isinstance(word, str) for word in command):
        if command[0] == "apply_patch":
            return patch_steps(command[-1], time)
        is_script = len(command) > 2 and command[-2] in _SCRIPT_FLAGS
        command = command[-1] if is_script else shlex.join(command)
    if isinstance(command, str) and command.startswith("apply_patch"):
        return patch_steps(command, time)
    return command_step(command, time)
