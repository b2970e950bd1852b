"""Reads the two files of an older task: what the editor showed, and what the model was sent."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from title_lsp.agents.cline.messages import TOOLS
from title_lsp.agents.parsing.entries import block_texts, said
from title_lsp.agents.parsing.steps import error_step, shell_call, tool_call
from title_lsp.json_values import Record, as_object, objects, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds

_ERRORS = ("error", "api_req_failed", "diff_error", "clineignore_error")
_FOLDER = re.compile(r"# Current Working Directory \((.+?)\) Files")
_PROMPT = re.compile(r"<(task|feedback|answer|user_message)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_XML_CALL = re.compile(r"<(thinking|[a-z]+_[a-z_]+)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_XML_ARGUMENT = re.compile(r"<(path|command|result|response|question)>(.*?)(?:</\1>|\Z)", re.DOTALL)


def shown_entries(messages: list[Record]) -> Iterator[Entry]:
    for number, message in enumerate(messages):
        kind, text = _kind(message), text_in(message, "text") or ""
        time = read_milliseconds(message.get("ts"))
        # Most versions store the task itself as the same kind as a reply.
        if kind in ("task", "user_feedback") or (number == 0 and kind == "text"):
            yield from said("user", text, time)
        elif kind in ("text", "completion_result", "plan_completion_result"):
            yield from said("assistant", text.removesuffix("HAS_CHANGES"), time)
        elif kind in ("followup", "plan_mode_respond", "plan_mode_response", "act_mode_respond"):
            asked = as_object(text) or {"response": text}
            yield from said("assistant", asked.get("question") or asked.get("response"), time)
            yield from said("user", asked.get("selected"), time)
        elif kind in ("command", "tool"):
            call = shell_call(text.removesuffix("REQ_APP"), time)
            if kind == "tool":
                call = tool_call(TOOLS, (tool := as_object(text)).get("tool"), tool, time)
            later = (messages[n] for n in range(number + 1, len(messages)))
            outcome = [*takewhile(lambda m: _kind(m) in ("command_output", *_ERRORS), later)]
            failed = bool(message.get("partial")) or any(_kind(m) in _ERRORS for m in outcome)
            yield from call.finish(
                "\n".join(text_in(m, "text") or "" for m in outcome), failed, time
            )
        elif kind in _ERRORS:
            yield from error_step(as_object(text).get("message") or text, time)


def _kind(message: Record) -> object:
    return message.get("say") or message.get("ask")


def sent_entries(messages: list[Record]) -> Iterator[Entry]:
    """Here tool results and editor context are user messages too, and calls are XML in a reply."""
    for message in messages:
        content, time = message.get("content"), read_milliseconds(message.get("ts"))
        text = "\n".join(block_texts(content))
        if message.get("role") == "user":
            results = (t for block in objects(content) for t in block_texts(block.get("content")))
            typed = _PROMPT.findall("\n".join([*results, text]))
            yield from said("user", [words for _, words in typed], time)
            continue
        yield from said("assistant", _XML_CALL.sub("", text), time)
        calls = [
            (name, dict(_XML_ARGUMENT.findall(body))) for name, body in _XML_CALL.findall(text)
        ]
        calls += [(block.get("name"), as_object(block.get("input"))) for block in objects(content)]
        for name, given in calls:
            shown = given.get("result") or given.get("response") or given.get("question")
            yield from said("assistant", shown, time) or tool_call(TOOLS, name, given, time).steps


def folder_told_to_model(messages: Iterable[Record]) -> str | None:
    for message in messages:
        is_request = message.get("say") == "api_req_started"
        sent = (
            as_object(message.get("text")).get("request") if is_request else message.get("content")
        )
        if found := _FOLDER.search("\n".join(block_texts(sent))):
            return found[1]
    return None
