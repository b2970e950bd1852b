"""Reads message parts in the Gemini API's form, which Qwen Code and fed sessions use too."""

import re

from title_lsp.agents.parsing.entries import answers_in, said
from title_lsp.agents.parsing.steps import Event, Result, Tools, error_step
from title_lsp.json_values import Record, as_object, object_in, objects, text_in
from title_lsp.session import Entry

_PATH = ("file_path", "absolute_path", "notebook_path")
_SHELLS = ("run_shell_command", "shell", "Bash", "PowerShell")
_EDITS = ("replace", "edit", "write_file", "notebook_edit", "Edit", "MultiEdit", "Write")
TOOLS: Tools = {
    **dict.fromkeys(_SHELLS, ("run", ["command"])),
    **dict.fromkeys(_EDITS, ("edit", _PATH)),
    "read_many_files": ("read", ["paths", "include"]),
    "*": ("read", _PATH),
}

# A failed command is often stored as a success, with this among its last lines.
_FAILED = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_TRAILER = re.compile(
    r"^(?:(?:Error|Stderr|Signal|Background PIDs): \((?:none|empty)\)|Process Group PGID: .*"
    r"|</?untrusted_context>)$",
    re.MULTILINE,
)
_OUTPUT = re.compile(r"^(?:Output|Stdout): (?:\(empty\))?", re.MULTILINE)
_CANCELLED = "[Operation Cancelled]"
QWEN_ANSWERS = "User has provided the following answers:"
_PLAN_FEEDBACK = "Plan rejected. User feedback:"


def part_texts(parts: object, *, signed: bool = True) -> list[str]:
    """The visible texts. `signed` keeps those with a `thoughtSignature`, as replies can have."""
    return [
        part["text"]
        for part in objects(parts)
        if isinstance(part.get("text"), str)
        and not part.get("thought")
        and (signed or not part.get("thoughtSignature"))
    ]


def parts_of_kind(parts: object, kind: str) -> list[Record]:
    return [found for part in objects(parts) if (found := object_in(part, kind))]


def result_events(parts: object, status: object, time: str | None) -> list[Event]:
    """For each tool response: its result, then its error or what the user said through it."""
    events: list[Event] = []
    for part in parts_of_kind(parts, "functionResponse"):
        tool, response = part.get("name"), object_in(part, "response")
        error = text_in(response, "error")
        output = error or text_in(response, "output") or ""
        failed = bool(error or (tool in _SHELLS and _FAILED.search(output[-400:])))
        is_cancelled = output.startswith(_CANCELLED)
        if tool in _SHELLS:
            output = _OUTPUT.split(output, maxsplit=1)[-1]
        stopped = failed or status in ("error", "cancelled")
        events.append(Result(part.get("id") or tool, output, stopped, time))
        if not failed:
            events += _answers(tool, output, time)
        elif not is_cancelled:
            events += error_step(_TRAILER.sub("", output[:4000]), time)
    return events


def _answers(tool: object, output: str, time: str | None) -> list[Entry]:
    if tool == "ask_user":
        return answers_in(as_object(output).get("answers"), time)
    if tool == "ask_user_question" and output.startswith(QWEN_ANSWERS):
        return said("user", output.removeprefix(QWEN_ANSWERS), time)
    if tool == "exit_plan_mode" and output.startswith(_PLAN_FEEDBACK):
        feedback = output.removeprefix(_PLAN_FEEDBACK).partition("\n\nThe plan is stored at:")[0]
        return said("user", feedback, time)
    return []
