"""What Cursor's stores have in common: how a prompt is wrapped, and the tools."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from title_lsp.agents.parsing.entries import block_texts, read_title, said
from title_lsp.agents.parsing.steps import command_step, error_step, file_step, patch_steps
from title_lsp.json_values import Record, as_object, object_in, objects, text_in
from title_lsp.session import Entry, Title
from title_lsp.times import format_time

_UNTITLED = ("New Agent", "New Chat")
_CONTEXT = re.compile(r"\s*<(\w+_\w+|timestamp|rules)\b[^<>]*>.*?(?:</\1>|\Z)", re.DOTALL)
_SENT = re.compile(r"<timestamp>\w+, ([^<(]+) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)</timestamp>")
_FILE_TOOL = re.compile("read(?!_?lints)|edit|write|replace|delete|patch", re.IGNORECASE)
_PATH_KEYS = (
    "targetFile",
    "target_file",
    "relativeWorkspacePath",
    "file_path",
    "path",
    "target_notebook",
)
_EXIT_CODE = re.compile(r"Exit code: (?!0\b)")


def cursor_title(name: object) -> Title | None:
    return None if name in _UNTITLED else read_title(name, None)


def typed_text(text: str) -> str:
    """A prompt as it goes to the model has blocks of context, then the user's words in a tag."""
    position = 0
    while (block := _CONTEXT.match(text, position)) and block[1] != "user_query":
        position = block.end()
    _, tagged, query = text[position:].partition("<user_query>")
    return query.rsplit("</user_query>", 1)[0] if tagged else text[position:]


def call_steps(tool: object, given: object, time: str | None) -> list[Entry]:
    arguments = as_object(given)
    if command := text_in(arguments, "command"):
        return command_step(command, time)
    if not isinstance(tool, str) or not _FILE_TOOL.search(tool):
        return []
    path = next(filter(None, map(arguments.get, _PATH_KEYS)), None)
    return file_step(path, time) or patch_steps(arguments.get("patch", given), time)


def message_entries(messages: Iterable[Record]) -> list[Entry]:
    """Messages as they go to the model. Only some prompts tell their time, to the minute."""
    entries: list[Entry] = []
    time = None
    for message in messages:
        role, content = message.get("role"), message.get("content")
        options = object_in(object_in(message, "providerOptions"), "cursor")
        texts = [] if options.get("isSummary") else block_texts(content)
        if role == "user":
            time = next(filter(None, map(_time_sent, texts)), time)
            typed = [typed_text(text).strip() for text in texts]
            entries += said("user", "\n".join(filter(None, typed)), time)
        elif role == "assistant":
            entries += said("assistant", "\n\n".join(texts).replace("[REDACTED]", ""), time)
        for block in objects(content):
            if block.get("type") in ("tool_use", "tool-call"):
                tool = block.get("name") or block.get("toolName")
                entries += call_steps(tool, block.get("input") or block.get("args"), time)
            elif block.get("type") == "tool-result":
                result = text_in(block, "result") or ""
                failed = block.get("isError") or object_in(options, "highLevelToolCallResult").get(
                    "isError"
                )
                entries += error_step(result, time) if failed or _EXIT_CODE.match(result) else []
    return entries


def _time_sent(text: str) -> str | None:
    if found := _SENT.search(text):
        hours, minutes = found[2] or "+0", found[3] or "0"
        offset = timedelta(hours=int(hours), minutes=int(hours[0] + minutes))
        with suppress(ValueError, OverflowError):
            moment = datetime.strptime(f"{found[1]} +0000", "%b %d, %Y, %I:%M %p %z")
            return format_time(moment.replace(tzinfo=timezone(offset)))
    return None
