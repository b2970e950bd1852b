"""Reads a message of Cursor's editor, which it calls a bubble."""

from title_lsp.agents.cursor.dialog import call_steps, typed_text
from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.steps import error_step
from title_lsp.json_values import Record, as_object, object_in, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds, read_time

_USER, _ASSISTANT = 1, 2


def bubble_entries(bubble: Record) -> list[Entry]:
    stored = bubble.get("createdAt") or object_in(bubble, "timingInfo").get("clientRpcSendTime")
    time, text = read_time(stored) or read_milliseconds(stored), text_in(bubble, "text") or ""
    if bubble.get("type") == _USER and not bubble.get("isSimulatedMsg"):
        return said("user", typed_text(text) if "<user_query>" in text else text, time)
    if bubble.get("type") != _ASSISTANT:
        return []
    entries = [] if bubble.get("isThought") else said("assistant", text, time)
    if call := object_in(bubble, "toolFormerData"):
        tool = call.get("name")
        entries += call_steps(tool, call.get("params"), time) or call_steps(
            tool, call.get("rawArgs"), time
        )
        entries += error_step(_failure(call), time)
    return entries + error_step(object_in(bubble, "errorDetails").get("message"), time)


def _failure(call: Record) -> object:
    if error := call.get("error"):
        return as_object(error).get("clientVisibleErrorMessage", error)
    failed = "error" in (call.get("status"), object_in(call, "additionalData").get("status"))
    result = as_object(call.get("result"))
    if code := result.get("exitCodeV2", result.get("exitCode")):
        return text_in(result, "output") or f"Exit code {code}"
    return (result.get("error") or result.get("output")) if failed else None
