"""Reads the messages of a Cline session, which it stores as it sends them to the model."""

import re
from collections.abc import Iterator, Sequence

from title_lsp.agents.parsing.entries import block_texts, read_title, said
from title_lsp.agents.parsing.steps import EntryLog, Event, Result, Tools, error_step, tool_call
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
_SHORTEST_CUT = 45
_PATH = ("files", "path", "paths", "file_path", "file_paths", "filePath")
_EDITS = ("editor", "write_to_file", "replace_in_file")
# The names in camel case are those that the editor showed in older tasks.
_SHOWN_EDITS = ("editedExistingFile", "newFileCreated", "fileDeleted")
TOOLS: Tools = {
    **dict.fromkeys(("run_commands", "execute_command"), ("run", ("commands", "command", "cmd"))),
    **dict.fromkeys(("read_files", "read_file", "readFile"), ("read", _PATH)),
    **dict.fromkeys((*_EDITS, *_SHOWN_EDITS), ("edit", _PATH)),
    "apply_patch": ("patch", ("input",)),
}


def typed_text(text: str) -> str:
    return _COMMAND.sub(_typed_command, _WRAPPER.sub("", text)).strip()


def _typed_command(block: re.Match[str]) -> str:
    """The block holds the command's template. Only that of /team contains the user's words."""
    _, _, words = block[2].partition(_TEAM_OPENING)
    return f"/{block[1]}{words}"


def older_task_end(messages: list[Record]) -> int:
    """How many messages are a copy of the older task that this session continues."""
    for number, message in enumerate(messages, 1):
        texts = block_texts(message.get("content"))
        if message.get("role") == "user" and any(t.startswith(_AFTER_OLDER_TASK) for t in texts):
            return number
    return 0


def session_entries(messages: list[Record]) -> list[Entry]:
    log, questions = EntryLog(), set()
    for message in messages:
        time, content = read_milliseconds(message.get("ts")), message.get("content")
        texts, metadata = block_texts(content), object_in(message, "metadata")
        if message.get("role") == "assistant" and not metadata.get("displayRole"):
            log.add(said("assistant", "\n\n".join(texts), time))
        elif metadata.get("displayRole") == "error":
            log.add(error_step("\n".join(texts), time))
        for block in objects(content):
            if block.get("type") == "tool_use":
                if block.get("name") == "ask_question":
                    questions.add(text_in(block, "id"))
                log.add(_calls(block, time))
            elif block.get("type") == "tool_result":
                if text_in(block, "tool_use_id") in questions and not block.get("is_error"):
                    log.add(said("user", block_texts(block.get("content")), time))
                else:
                    log.add(_results(block, time))
        if message.get("role") == "user" and not _is_notice(metadata):
            typed = [text for text in map(typed_text, texts) if not text.startswith(_SENT_BY_CLINE)]
            log.add(said("user", typed, time))
    return log.entries


def _is_notice(metadata: Record) -> bool:
    kind = text_in(metadata, "kind") or ""
    return (
        metadata.get("userRunSpan") == 0
        or metadata.get("displayRole") in ("system", "status", "error")
        or any(word in kind for word in _NOTICE_KINDS)
    )


def _calls(block: Record, time: str | None) -> Iterator[Event]:
    """One call can have several commands or files, and each gets a result of its own."""
    tool, given = block.get("name"), block.get("input")
    if tool in ("ask_question", "submit_and_exit", "attempt_completion"):
        shown = as_object(given)
        text = shown.get("question") or shown.get("summary") or shown.get("result")
        yield from said("assistant", text, time)
    elif isinstance(tool, str) and tool in TOOLS:
        for number, value in enumerate(_values(given, keys := TOOLS[tool][1])):
            yield tool_call(TOOLS, tool, {keys[0]: value}, time, (block.get("id"), number))


def _values(given: object, keys: Sequence[str]) -> Iterator[object]:
    """Cline accepts a tool's input in many shapes, and stores it as the model gave it."""
    for item in as_list(given):
        if not isinstance(item, dict):
            yield item
            continue
        arguments = [word for word in as_list(item.get("args")) if isinstance(word, str)]
        for value in _values(next((item[key] for key in keys if key in item), None), keys):
            yield " ".join([value, *arguments]) if isinstance(value, str) else value


def _results(block: Record, time: str | None) -> Iterator[Event]:
    """A result is an object, a list of them or their JSON text, and each has its own `success`."""
    content = block.get("content")
    listed = objects(parse_json(content) if isinstance(content, str) else content)
    own = [result for result in listed if {"success", "error"} & result.keys()]
    for number, result in enumerate(own or [{"result": "\n".join(block_texts(content))}]):
        output = (text_in(result, "result") or "").replace("[stderr]\n", "")
        failed = not result.get("success", not block.get("is_error"))
        yield Result((block.get("tool_use_id"), number), output, failed, time)
        if failed:
            yield from error_step(output, time) or error_step(result.get("error"), time)


def typed_title(manifest: Record, entries: list[Entry]) -> Title | None:
    """Cline does not make titles. It stores the start of the prompt until someone gives one."""
    title = read_title(object_in(manifest, "metadata").get("title"), "manual")
    if not title:
        return None
    stored = text_in(manifest, "prompt") or ""
    first = next((entry.text for entry in entries if entry.role == "user"), "")
    with_template = _COMMAND.sub(r"\2", _WRAPPER.sub("", stored)).strip()
    prompts = first, typed_text(stored), with_template
    return None if any(_repeats(title.text, prompt) for prompt in prompts) else title


def _repeats(title: str, prompt: str) -> bool:
    start = " ".join(title.replace(" (fork)", "").split())
    whole, first_line = " ".join(prompt.split()), " ".join(prompt.partition("\n")[0].split())
    is_cut = len(start) >= _SHORTEST_CUT and whole.startswith(start.removesuffix("..."))
    return is_cut or start in (whole, first_line)
