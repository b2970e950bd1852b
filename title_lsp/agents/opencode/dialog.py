"""Turns opencode's messages into entries."""

import re
from collections.abc import Iterable, Iterator

from title_lsp.agents.opencode.prompts import typed_in
from title_lsp.agents.opencode.rows import MessageRow, SessionRow, record_in
from title_lsp.agents.parsing.entries import answers_in, block_texts, said
from title_lsp.agents.parsing.steps import command_step, error_step, file_step, patch_steps
from title_lsp.json_values import Record, object_in, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds

_FILE_TOOLS = ("read", "edit", "write", "multiedit")
_REFUSAL = re.compile(r"The user rejected permission .{0,80} following feedback: (.*)", re.DOTALL)


def read(messages: Iterable[MessageRow], session: SessionRow) -> tuple[list[Entry], str | None]:
    """The entries that a resume would have, and when the last message was, undone or not."""
    entries: list[Entry] = []
    # An undo only marks where it starts. The rows go with the next prompt.
    revert, undone_from = record_in(session.revert), None
    last_prompt, compacted = None, False
    for message in messages:
        if message.id == revert.get("messageID"):
            ids = [part.get("id") for part in message.parts]
            kept = ids.index(part_id) if (part_id := revert.get("partID")) in ids and part_id else 0
            before = message._replace(parts=message.parts[:kept], data={})
            undone_from = len(entries) + len([*_entries(before, session.headless)])
        made = [*_entries(message, session.headless)]
        if message.kind == "user" and made:
            # When a prompt overflows the context, opencode compacts and then repeats it.
            repeated = compacted and made[0].text == last_prompt
            last_prompt, compacted = made[0].text, False
            made = [] if repeated else made
        compacted = (compacted and not made) or any(part.get("overflow") for part in message.parts)
        entries += made
    times = [entry.time for entry in entries if entry.message and entry.time]
    return entries[:undone_from], max(times, default=None)


def _entries(message: MessageRow, headless: bool) -> Iterator[Entry]:
    data, time = message.data, read_milliseconds(message.created)
    if message.kind == "user":
        yield from said("user", typed_in(message, headless), time)
    elif message.kind == "shell":
        yield from command_step(data.get("command"), time)
        if data.get("exit"):
            yield from error_step(object_in(data, "output").get("output"), time)
    elif message.kind == "assistant" and data.get("summary") is not True:
        for part in message.parts:
            if part.get("type") == "tool":
                yield from _tool_entries(part, time)
            elif not (part.get("synthetic") or part.get("ignored")):
                yield from said("assistant", block_texts([part]), time)


def _tool_entries(part: Record, time: str | None) -> Iterator[Entry]:
    name, state = part.get("tool") or part.get("name"), object_in(part, "state")
    given, metadata = object_in(state, "input"), object_in(state, "metadata")
    if name in ("bash", "shell"):
        yield from command_step(given.get("command"), time)
    elif name in _FILE_TOOLS:
        yield from file_step(given.get("filePath") or given.get("path"), time)
    elif name == "question":
        yield from answers_in(metadata.get("answers"), time)
    else:
        yield from patch_steps(given.get("patchText"), time)
    if state.get("status") == "error":
        error = text_in(state, "error") or text_in(object_in(state, "error"), "message") or ""
        refusal = _REFUSAL.search(error)
        yield from said("user", [refusal[1]], time) if refusal else error_step(error, time)
    elif metadata.get("exit"):
        # A command that failed still counts as a completed call.
        output = text_in(state, "output") or "\n".join(block_texts(state.get("content")))
        yield from error_step(output, time)
