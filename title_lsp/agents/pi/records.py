"""Reads the live branch and the titles from pi's records."""

import re
from collections.abc import Iterator

from title_lsp.agents.agent import COPY, Facts, Rewritten, TitleScan
from title_lsp.agents.parsing.fields import (
    block_texts,
    note_entries,
    note_title,
    object_in,
    read_title,
    said,
    text_in,
)
from title_lsp.agents.parsing.steps import command_step, error_step, file_step
from title_lsp.agents.parsing.transcript import Progress, Record, Transcript, Unscanned
from title_lsp.agents.pi import tree
from title_lsp.session import Entry, Title
from title_lsp.times import read_time

SOURCE_FIELD = "titleSource"
"""Marks our own auto titles. pi ignores it, and makes no title itself."""

_LONGEST_TAIL = 64
_SKILL = re.compile(r'<skill name="([^"\n]+)" location="[^"\n]*">\n.*?\n</skill>\s*', re.DOTALL)
_FILE = re.compile(r'<file name="([^"\n]+)">(?:\n.*?\n|[^\n]*)</file>(?:\n|\Z)', re.DOTALL)


def read_entries(transcript: Transcript, facts: Facts, stop: int) -> Iterator[Entry]:
    """A first reading looks ahead for the live branch. Later ones check that it only grew."""
    notes = facts.notes
    if facts.offset == 0:
        ahead = Progress()
        notes.update(abandoned=tree.abandoned(tree.scan(transcript, ahead)), checked=ahead.offset)
        # The ids from the last entry on. A new branch from one of these changes no entry.
        notes["tail"] = [None]
        notes["at_start"] = True
        facts.titles, stop = [], min(stop, ahead.offset)
    for record in transcript.records(facts, stop, bool):
        if notes.pop("at_start", False):
            _read_header(record, transcript.path.stem, facts)
        if not facts.session_id or record.get("type") == "session":
            continue
        if is_title(record):
            note_title(facts, title_in(record))
        entries = [*_entries(record)]
        note_entries(facts, entries)
        if _is_abandoned(facts):
            continue
        if facts.offset > notes["checked"] and record.get("parentId", "") not in (
            "",
            *notes["tail"],
        ):
            raise Rewritten
        earlier = [] if entries else notes["tail"][-_LONGEST_TAIL:]
        notes["tail"] = [*earlier, text_in(record, "id") or ""]
        yield from entries


def _read_header(record: Record, file_name: str, facts: Facts) -> None:
    if record.get("type") != "session" or not (session_id := text_in(record, "id")):
        return
    # Its name ends in its id, so what follows that came from a sync tool.
    if f"Z_{session_id}" in file_name and not file_name.endswith(session_id):
        facts.skipped = COPY
    else:
        facts.session_id, facts.cwd = session_id, text_in(record, "cwd")
        facts.created_at = read_time(record.get("timestamp"))


def _is_abandoned(facts: Facts) -> bool:
    ranges = facts.notes["abandoned"]
    while ranges and ranges[-1][1] < facts.offset:
        ranges.pop()
    return bool(ranges) and ranges[-1][0] < facts.offset


def _entries(record: Record) -> Iterator[Entry]:
    message = object_in(record, "message") if record.get("type") == "message" else {}
    role, content = message.get("role"), message.get("content")
    time = read_time(record.get("timestamp"))
    if role == "user":
        yield from said("user", [*map(_typed, block_texts(content))], time)
    elif role == "assistant":
        yield from said("assistant", ["\n\n".join(block_texts(content))], time)
        for block in content if isinstance(content, list) else ():
            if isinstance(block, dict) and block.get("type") == "toolCall":
                given = object_in(block, "arguments")
                if block.get("name") in ("bash", "powershell"):
                    yield from command_step(given.get("command"), time)
                elif block.get("name") in ("read", "edit", "write"):
                    yield from file_step(given.get("path"), time)
    elif role == "toolResult" and message.get("isError"):
        yield from error_step("\n".join(block_texts(content)), time)
    elif role == "bashExecution":
        yield from command_step(message.get("command"), time)
        if message.get("exitCode"):
            yield from error_step(message.get("output"), time)


def _typed(text: str) -> str:
    """pi puts a skill's text, or that of each `@file` argument, before the user's words."""
    if skill := _SKILL.match(text):
        return f"/skill:{skill[1]} {text[skill.end() :]}"
    # Text from a pipe comes first.
    position = start = text.find('<file name="')
    names = []
    while start >= 0 and (file := _FILE.match(text, position)):
        names.append("@" + re.split(r"[/\\]", file[1])[-1])
        position = file.end()
    return text[:start] + " ".join([*names, text[position:]]) if names else text


def is_title(record: Record) -> bool:
    return record.get("type") == "session_info"


def title_in(record: Record) -> Title | None:
    return read_title(record.get("name"), record.get(SOURCE_FIELD, "manual"))


def last_title(transcript: Transcript) -> TitleScan:
    """The last one counts, on whichever branch it lies."""
    try:
        titles = filter(is_title, transcript.records_backward(b'"session_info"'))
        return TitleScan(next(map(title_in, titles), None))
    except Unscanned:
        return TitleScan(None, complete=False)
