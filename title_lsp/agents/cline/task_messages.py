"""Reads the messages of an older task, which are those that the editor shows."""

import re

from title_lsp.agents.parsing.entries import said
from title_lsp.agents.parsing.steps import command_step, error_step, file_step
from title_lsp.json_values import Record, as_object, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds

_FILE_TOOLS = ("readFile", "editedExistingFile", "newFileCreated", "fileDeleted")
_ERRORS = ("error", "api_req_failed", "diff_error", "clineignore_error")
_FOLDER = re.compile(r"# Current Working Directory \((.+?)\) Files")


def task_entries(messages: list[Record]) -> list[Entry]:
    return [entry for n, message in enumerate(messages) for entry in _entries(message, n == 0)]


def _entries(message: Record, first: bool) -> list[Entry]:
    kind, text = message.get("say") or message.get("ask"), text_in(message, "text") or ""
    time = read_milliseconds(message.get("ts"))
    # Most versions store the task itself as the same kind as a reply.
    if kind in ("task", "user_feedback") or (first and kind == "text"):
        return said("user", text, time)
    if kind in ("text", "completion_result", "plan_completion_result"):
        return said("assistant", text.removesuffix("HAS_CHANGES"), time)
    if kind in ("followup", "plan_mode_respond", "plan_mode_response", "act_mode_respond"):
        asked = as_object(text) or {"response": text}
        reply = said("assistant", asked.get("question") or asked.get("response"), time)
        return reply + said("user", asked.get("selected"), time)
    if kind == "command":
        return command_step(text.removesuffix("REQ_APP"), time)
    if kind == "tool" and (tool := as_object(text)).get("tool") in _FILE_TOOLS:
        return file_step(tool.get("path"), time)
    if kind in _ERRORS:
        return error_step(as_object(text).get("message") or text, time)
    return []


def folder_told_to_model(messages: list[Record]) -> str | None:
    for message in messages:
        if message.get("say") == "api_req_started":
            request = text_in(as_object(message.get("text")), "request") or ""
            if found := _FOLDER.search(request):
                return found[1]
    return None
