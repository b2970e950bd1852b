"""Compares and joins versions of a session: their entries, and their files' records."""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

from title_lsp.session import Entry

_BOM = b"\xef\xbb\xbf"
# The start of an object that is not nested in another.
_RECORD_START = rb'(?<![:,\[])(?<![:,] )\{"'


def holds(new: list[Entry], old: list[Entry]) -> bool:
    """Whether `new` has every entry of `old`. One that was edited or grew counts as present."""
    gone, added = _without(old, new, _content), _without(new, old, _content)
    gone = _without(gone, [entry for entry in added if entry.time], lambda e: (e.role, e.time))
    return all(
        any(each.role == entry.role and each.text.startswith(entry.text) for each in added)
        for entry in gone
    )


def merge(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """`old`, followed by the entries that only `new` has."""
    pairs = enumerate(zip(old, new, strict=False))
    shared = next((n for n, (a, b) in pairs if not _covers(a, b)), min(len(old), len(new)))
    added = _without(new[shared:], old[shared:], lambda e: (e.role, e.text, e.time))
    # An entry that was corrupted is the one that we have, and not a new one.
    known = {(entry.role, entry.time) for entry in old[shared:] if entry.time}
    return old + [e for e in added if "\ufffd" not in e.text or (e.role, e.time) not in known]


def broken_lines(data: bytes) -> int:
    """How many lines of a JSONL file are not JSON. The last one may still be half written."""
    *lines, last = data.removeprefix(_BOM).split(b"\n")
    return sum(1 for line in lines if line.strip() and _parse(line) is None) + int(b"\0" in last)


def is_corrupted(name: str, data: bytes, kept: bytes) -> bool:
    """Whether a side file was truncated or corrupted, rather than edited."""
    if kept.startswith(data):
        return len(data) < len(kept)
    if name.endswith(".json"):
        return _parse(data) is None and _parse(kept) is not None
    if name.endswith(".jsonl"):
        return len(_records(data)) < len(_records(kept))
    return b"\0" in data and b"\0" not in kept


def join(name: str, first: bytes, second: bytes) -> bytes:
    """`first`, followed by the lines, or a document's messages, that only `second` has."""
    if name.endswith(".jsonl"):
        added = new_lines(first, second)
        return new_lines(b"", first) + added if added else first
    document = _parse(first)
    messages = _messages(document)
    more = [each for each in _messages(_parse(second)) if each not in messages]
    if not (messages and more):
        return first
    messages += more
    return json.dumps(document).encode()


def new_lines(old: bytes, new: bytes) -> bytes:
    """The JSONL records that only `new` has."""
    known = set(_records(old))
    return b"".join(line + b"\n" for line in _records(new) if line not in known)


def _covers(old: Entry, new: Entry) -> bool:
    """An older file may end in a reply that was still being written."""
    is_unfinished = new.role == "assistant" and old.text.startswith(new.text)
    return old.role == new.role and (old.text == new.text or is_unfinished)


def _content(entry: Entry) -> Hashable:
    return entry.role, entry.text


def _without(
    entries: Sequence[Entry], others: Sequence[Entry], key: Callable[[Entry], Hashable]
) -> list[Entry]:
    """Each of `others` cancels one of `entries` that has the same key."""
    unused, left = Counter(map(key, others)), []
    for entry in entries:
        unused[key(entry)] -= 1
        if unused[key(entry)] < 0:
            left.append(entry)
    return left


def _records(data: bytes) -> list[bytes]:
    return list(filter(None, map(_record_in, data.removeprefix(_BOM).splitlines())))


def _record_in(line: bytes) -> bytes | None:
    """Damage can remove a line break, and the agent then appends its next record to that line."""
    if _parse(line) is not None:
        return line
    starts = [found.start() for found in re.finditer(_RECORD_START, line)][-3:]
    return next((line[start:] for start in starts if _parse(line[start:]) is not None), None)


def _messages(document: Any) -> list[object]:
    messages = document.get("messages") if isinstance(document, dict) else document
    return messages if isinstance(messages, list) else []


def _parse(data: bytes) -> object:
    """Strict, so that garbage inside a string counts as damage."""
    with suppress(ValueError, RecursionError):
        return json.loads(data.decode("utf-8-sig"))
    return None
