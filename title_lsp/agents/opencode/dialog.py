"""Turns opencode's messages into entries."""

import re
from collections.abc import Iterable, Iterator

from title_lsp.agents.opencode.prompts import typed_in
from title_lsp.agents.opencode.rows import MessageRow
from title_lsp.agents.parsing.entries import answers_in, block_texts, said
from title_lsp.agents.parsing.steps import Tools, error_step, shell_call, tool_call
from title_lsp.json_values import Record, object_in, text_in
from title_lsp.session import Entry
from title_lsp.times import read_milliseconds

_PATH = ("filePath", "path")
_TOOLS: Tools = {
    **dict.fromkeys(("bash", "shell"), ("run", ("command",))),
    **dict.fromkeys(("edit", "write", "multiedit"), ("edit", _PATH)),
    "read": ("read", _PATH),
    "*": ("patch", ("patchText",)),
}
_REFUSAL = re.compile(r"The user rejected permission .{0,80} following feedback: (.*)", re.DOTALL)
_PLAN_BUTTONS = ("Implement the plan above.", "Continue refining the plan.")


def read(
    messages: Iterable[MessageRow], revert: Record, headless: bool
) -> tuple[list[Entry], str | None]:
    """The entries that a resume would have, and the time of the last message, undone or not."""
    entries: list[Entry] = []
    undone_from, last_prompt, compacted, plan_is_ready = None, None, False, False
    for message in messages:
        # An undo only marks where it starts. The rows are deleted at the next prompt.
        if message.id == revert.get("messageID"):
            ids = [part.get("id") for part in message.parts]
            kept = ids.index(part_id) if (part_id := revert.get("partID")) in ids and part_id else 0
            before = message._replace(parts=message.parts[:kept], data={})
            undone_from = len(entries) + len([*_entries(before, headless)])
        made = [*_entries(message, headless)]
        if message.kind == "user" and made:
            # When a prompt overflows the context, opencode compacts and then repeats it.
            repeated = compacted and made[0].text == last_prompt
            last_prompt, compacted = made[0].text, False
            made = [] if repeated else made
        elif plan_is_ready and message.kind == "user" and message.data.get("agent") == "plan":
            # Kilo marks the user's feedback on a finished plan as synthetic.
            feedback = [t for t in block_texts(message.parts) if not t.startswith(_PLAN_BUTTONS)]
            made = said("user", feedback, read_milliseconds(message.created))
        compacted = (compacted and not made) or any(part.get("overflow") for part in message.parts)
        plan_is_ready = any(part.get("tool") == "plan_exit" for part in message.parts)
        entries += made
    times = [entry.time for entry in entries if entry.message and entry.time]
    return entries[:undone_from], max(times, default=None)


def _entries(message: MessageRow, headless: bool) -> Iterator[Entry]:
    data, time = message.data, read_milliseconds(message.created)
    if message.kind == "user":
        yield from said("user", typed_in(message, headless), time)
    elif message.kind == "shell":
        output, failed = text_in(object_in(data, "output"), "output") or "", bool(data.get("exit"))
        yield from shell_call(data.get("command"), time).finish(output, failed, time)
        yield from error_step(output, time) if failed else ()
    elif message.kind == "assistant" and data.get("summary") is not True:
        for part in message.parts:
            if part.get("type") == "tool":
                yield from _tool_entries(part, time)
            elif not (part.get("synthetic") or part.get("ignored")):
                yield from said("assistant", block_texts([part]), time)


def _tool_entries(part: Record, time: str | None) -> Iterator[Entry]:
    name, state = part.get("tool") or part.get("name"), object_in(part, "state")
    metadata, status = object_in(state, "metadata"), state.get("status")
    output = text_in(state, "output") or "\n".join(block_texts(state.get("content")))
    # A command that exits with an error still has the status "completed".
    failed = status != "completed" or bool(metadata.get("exit"))
    yield from tool_call(_TOOLS, name, state.get("input"), time).finish(output, failed, time)
    if name == "question":
        yield from answers_in(metadata.get("answers"), time)
    if status == "error":
        error = text_in(state, "error") or text_in(object_in(state, "error"), "message") or ""
        refusal = _REFUSAL.search(error)
        yield from said("user", refusal[1], time) if refusal else error_step(error, time)
    elif metadata.get("exit"):
        yield from error_step(output, time)
