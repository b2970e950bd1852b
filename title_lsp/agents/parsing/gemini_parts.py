"""Reads tools' results in the Gemini API's form, which Qwen Code and fed sessions use too."""

import re

from title_lsp.agents.parsing.fields import answers_in, decoded, object_in, said, text_in
from title_lsp.agents.parsing.steps import SHELL_TOOLS, error_step
from title_lsp.agents.parsing.transcript import Record
from title_lsp.session import Entry

# A command that fails is often stored as a success, with this among its last lines.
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


def objects_under(parts: object, key: str) -> list[Record]:
    listed = parts if isinstance(parts, list) else [parts]
    return [found for part in listed if isinstance(part, dict) and (found := object_in(part, key))]


def result_entries(parts: object, time: str | None) -> list[Entry]:
    """The errors among tools' results, and what the user said by way of a tool."""
    return [
        entry
        for result in objects_under(parts, "functionResponse")
        for entry in _entries_in(result.get("name"), object_in(result, "response"), time)
    ]


def _entries_in(tool: object, response: Record, time: str | None) -> list[Entry]:
    error, output = text_in(response, "error"), text_in(response, "output") or ""
    if error and error.startswith(_CANCELLED):
        return []
    if tool in SHELL_TOOLS and (error or _FAILED.search(output[-400:])):
        printed = _OUTPUT.split(error or output, maxsplit=1)[-1]
        return error_step(_TRAILER.sub("", printed[:4000]), time)
    if error:
        return error_step(error, time)
    if tool == "ask_user" and isinstance(answered := decoded(output), dict):
        return answers_in(answered.get("answers"), time)
    if tool == "ask_user_question" and output.startswith(QWEN_ANSWERS):
        return said("user", [output.removeprefix(QWEN_ANSWERS)], time)
    if tool == "exit_plan_mode" and output.startswith(_PLAN_FEEDBACK):
        feedback = output.removeprefix(_PLAN_FEEDBACK).partition("\n\nThe plan is stored at:")[0]
        return said("user", [feedback], time)
    return []
