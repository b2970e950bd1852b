"""Reads the messages of a Cline session, which are those that its model is sent."""

import re
from collections.abc import Iterator

from title_lsp.agents.parsing.entries import block_texts, read_title, said
from title_lsp.agents.parsing.steps import command_step, error_step, file_step, patch_steps
from title_lsp.json_values import (
    Record,
    as_list,
    as_object,
    object_in,
    objects,
    parse_json,
    text_in,
)
from title_lsp.session import Entry, Title
from title_lsp.times import read_milliseconds

_AFTER_OLDER_TASK = "Warning: this is a legacy conversation, which means tool names may have"
_SENT_BY_CLINE = (
    "[TASK RESUMPTION]",
    "[SYSTEM] This run is not complete",
    "The user approved switching to act mode. Continue with the approved plan now.",
    _AFTER_OLDER_TASK,
)
_NOTICE_KINDS = ("compaction", "_notice", "_reminder")
_WRAPPER = re.compile(r"</?user_input\b[^<>]*>|<mode_notice>[^<]*</mode_notice>")
_COMMAND = re.compile(r'<user_command slash="([^"]*)">(.*?)(?:</user_command>|\Z)', re.DOTALL)
_TEAM_OPENING = "spawn a team of agents for the following task:"
_OLDER_PROMPT = re.compile(r"<(task|feedback|answer|user_message)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_SHORTEST_CUT = 45
_PATH_KEYS = ("files", "path", "paths", "file_path", "file_paths", "filePath")


def typed_text(text: str) -> str:
    return _COMMAND.sub(_typed_command, _WRAPPER.sub("", text)).strip()


def untagged(text: str) -> str:
    """As `typed_text`, but with a command's template in its place."""
    return _COMMAND.sub(r"\2", _WRAPPER.sub("", text)).strip()


def _typed_command(block: re.Match[str]) -> str:
    """The block holds the command's template, which only for /team has the user's words in it."""
    _, _, words = block[2].partition(_TEAM_OPENING)
    return f"/{block[1]}{words}"


def older_task_end(messages: list[Record]) -> int:
    """How many messages are a copy of the older task that this session goes on from."""
    for number, message in enumerate(messages, 1):
        texts = block_texts(message.get("content"))
        if message.get("role") == "user" and any(t.startswith(_AFTER_OLDER_TASK) for t in texts):
            return number
    return 0


def older_task_entries(messages: list[Record]) -> list[Entry]:
    """For when the task is gone. The copy has tool results and editor context as the user's."""
    entries = []
    for message in messages:
        text = "\n".join(block_texts(message.get("content")))
        if message.get("role") == "user":
            text = "\n".join(prompt[2].strip() for prompt in _OLDER_PROMPT.finditer(text))
        entries += said("user" if message.get("role") == "user" else "assistant", text, None)
    return entries


def session_entries(messages: list[Record]) -> Iterator[Entry]:
    questions: set[str | None] = set()
    for message in messages:
        time, content = read_milliseconds(message.get("ts")), message.get("content")
        texts, metadata = block_texts(content), object_in(message, "metadata")
        if message.get("role") == "assistant" and not metadata.get("displayRole"):
            yield from said("assistant", "\n\n".join(texts), time)
        elif metadata.get("displayRole") == "error":
            yield from error_step("\n".join(texts), time)
        for block in objects(content):
            if block.get("type") == "tool_use":
                if block.get("name") == "ask_question":
                    questions.add(text_in(block, "id"))
                yield from _call(block.get("name"), block.get("input"), time)
            elif block.get("type") == "tool_result":
                if text_in(block, "tool_use_id") in questions and not block.get("is_error"):
                    yield from said("user", "\n".join(block_texts(block.get("content"))), time)
                else:
                    yield from _failures(block, time)
        if message.get("role") == "user" and not _is_notice(metadata):
            typed = (text for text in map(typed_text, texts) if not text.startswith(_SENT_BY_CLINE))
            yield from said("user", "\n".join(typed), time)


def _is_notice(metadata: Record) -> bool:
    kind = text_in(metadata, "kind") or ""
    return (
        metadata.get("userRunSpan") == 0
        or metadata.get("displayRole") in ("system", "status", "error")
        or any(word in kind for word in _NOTICE_KINDS)
    )


def _call(tool: object, given: object, time: str | None) -> Iterator[Entry]:
    """Cline takes each tool's input in many shapes, and stores it as the model gave it."""
    if tool == "run_commands":
        listed = given.get("commands", given) if isinstance(given, dict) else given
        for command in as_list(listed):
            if isinstance(command, dict):
                words = [
                    command.get("command") or command.get("cmd"),
                    *as_list(command.get("args")),
                ]
                command = " ".join(word for word in words if isinstance(word, str))
            yield from command_step(command, time)
    elif tool in ("read_files", "editor"):
        for path in _paths(given):
            yield from file_step(path, time)
    elif tool == "apply_patch":
        yield from patch_steps(given.get("input") if isinstance(given, dict) else given, time)
    elif tool in ("ask_question", "submit_and_exit", "attempt_completion"):
        shown = as_object(given)
        yield from said(
            "assistant", shown.get("question") or shown.get("summary") or shown.get("result"), time
        )


def _paths(given: object) -> Iterator[object]:
    for item in as_list(given):
        if isinstance(item, dict):
            yield from _paths(next((item[key] for key in _PATH_KEYS if key in item), None))
        else:
            yield item


def _failures(block: Record, time: str | None) -> list[Entry]:
    """A result is an object, a list of them or their JSON text, and each has its own `success`."""
    content, steps = block.get("content"), []
    for result in objects(parse_json(content) if isinstance(content, str) else content):
        if result.get("success") is False or (block.get("is_error") and result.get("error")):
            output = (text_in(result, "result") or "").replace("[stderr]\n", "")
            steps += error_step(output, time) or error_step(result.get("error"), time)
    if block.get("is_error") and not steps:
        return error_step("\n".join(block_texts(content)), time)
    return steps


def typed_title(manifest: Record, entries: list[Entry]) -> Title | None:
    """Cline makes no title. Until someone gives one, it stores the start of the prompt."""
    title = read_title(object_in(manifest, "metadata").get("title"), "manual")
    if not title:
        return None
    stored = text_in(manifest, "prompt") or ""
    first = next((entry.text for entry in entries if entry.role == "user"), "")
    prompts = first, typed_text(stored), untagged(stored)
    return None if any(_repeats(title.text, prompt) for prompt in prompts) else title


def _repeats(title: str, prompt: str) -> bool:
    start = " ".join(title.replace(" (fork)", "").split())
    whole, first_line = " ".join(prompt.split()), " ".join(prompt.partition("\n")[0].split())
    is_cut = len(start) >= _SHORTEST_CUT and whole.startswith(start.removesuffix("..."))
    return is_cut or start in (whole, first_line)
