"""Reads the messages of Cursor's editor, which it calls bubbles."""

from collections.abc import Iterator

from title_lsp.agents.cursor import prompts
from title_lsp.agents.cursor.dialog import QUESTION_TOOLS, TOOLS, answer_entries
from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.steps import error_step, tool_call
from title_lsp.json_values import Record, as_object, object_in, objects, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds, read_time

_USER, _ASSISTANT = 1, 2


def query_of(bubble: Record) -> str:
    """Most bubbles have only the user's words, so a tag in one is usually theirs."""
    text = (text_in(bubble, "text") or "").strip() if bubble.get("type") == _USER else ""
    is_wrapped = text.startswith(prompts.WRAPPERS) or text.endswith("</user_query>")
    return prompts.query_in(text) if is_wrapped else text


def bubble_entries(bubble: Record) -> Iterator[Entry]:
    stored = bubble.get("createdAt") or object_in(bubble, "timingInfo").get("clientRpcSendTime")
    time, text = read_time(stored) or read_milliseconds(stored), text_in(bubble, "text") or ""
    if query := query_of(bubble):
        if not bubble.get("isSimulatedMsg") or prompts.is_plan(query):
            yield from said("user", prompts.typed_words(query), time or prompts.time_sent(text))
    elif bubble.get("type") == _ASSISTANT:
        yield from () if bubble.get("isThought") else said("assistant", text, time)
        yield from _tool_entries(object_in(bubble, "toolFormerData"), time)
        yield from error_step(object_in(bubble, "errorDetails").get("message"), time)


def _tool_entries(stored: Record, time: str | None) -> Iterator[Entry]:
    tool, raw, result = stored.get("name"), stored.get("rawArgs"), as_object(stored.get("result"))
    given = as_object(raw) | as_object(stored.get("params"))
    call = tool_call(TOOLS, tool, given, time)
    if not call.steps and tool in ("apply_patch", "ApplyPatch"):
        # The editor may keep only the file's name, or only the patch as plain text.
        call = (
            tool_call(TOOLS, "edit_file", given, time)
            if given
            else tool_call(TOOLS, tool, raw, time)
        )
    error = _error(stored, result)
    refused = "rejected" in (stored.get("userDecision"), stored.get("status")) or result.get(
        "rejected"
    )
    failed = bool(error or refused) or stored.get("status") in ("error", "cancelled", "aborted")
    yield from call.finish(text_in(result, "output") or "", failed, time) + error_step(error, time)
    if tool in QUESTION_TOOLS:
        yield from answer_entries(given, objects(result.get("answers")), time)


def _error(call: Record, result: Record) -> object:
    if error := call.get("error"):
        return as_object(error).get("clientVisibleErrorMessage", error)
    failed = "error" in (call.get("status"), object_in(call, "additionalData").get("status"))
    if code := result.get("exitCodeV2", result.get("exitCode")):
        return text_in(result, "output") or f"Exit code {code}"
    return (result.get("error") or result.get("output")) if failed else None
