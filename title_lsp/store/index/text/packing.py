"""Packs a session's entries into passages of a bounded size, and unpacks them again.

A passage depends only on the entries before its end, so an append changes only the last one,
and gives the same passages as packing from scratch.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from title_lsp.session import EntryRole

SIZE = 4096
# The parts of a long message overlap, so that no phrase is cut in two.
OVERLAP = 160
# A mark starts each entry. Entries are safe text, so they contain none of these characters.
MARKS: dict[EntryRole, str] = {
    "user": "\n\x01",
    "assistant": "\n\x02",
    "command": "\n\x03",
    "file": "\n\x04",
    "error": "\n\x05",
    "commit": "\n\x06",
}
ROLES = {mark[1]: role for role, mark in MARKS.items()}
MARK = re.compile("\n([\x01-\x06])")
_BREAKS = "\n 。，,"


class Piece(NamedTuple):
    """An entry, or a part of a long one."""

    entry: int
    role: EntryRole
    text: str
    repeated: int = 0
    """How much of the text's start is also the end of the part before."""


class Passage(NamedTuple):
    text: str
    first: int = 0
    """The first entry's number."""
    entries: str = ""
    repeated: int = 0

    def pieces(self) -> list[Piece]:
        parts = MARK.split(self.text)
        fields = zip(self.entries.split(), parts[1::2], parts[2::2], strict=True)
        first, *rest = (Piece(int(entry), ROLES[mark], text) for entry, mark, text in fields)
        return [first._replace(repeated=self.repeated), *rest]

    def said(self) -> tuple[list[str], list[str]]:
        """The user's texts and the assistant's."""
        users, assistants = [], []
        for number, exchange in enumerate(self.text.split(MARKS["user"])):
            request, *replies = exchange.split(MARKS["assistant"])
            if number:
                users.append(request)
            assistants += replies
        return users, assistants


def pack(pieces: Iterable[tuple[int, EntryRole, str, int]]) -> list[Passage]:
    groups: list[tuple[list[str], list[str], int, int]] = []
    size, last = SIZE + 1, None
    for entry, role, whole, repeat in pieces:
        for text, repeated in _parts(whole) if len(whole) > SIZE else ((whole, repeat),):
            if size + len(text) > SIZE or entry == last:
                texts: list[str] = []
                numbers: list[str] = []
                groups.append((texts, numbers, entry, repeated))
                size = 0
            texts += MARKS[role], text
            numbers.append(str(entry))
            size, last = size + len(text) + 2, entry
    return [
        Passage("".join(texts), first, " ".join(numbers), repeated)
        for texts, numbers, first, repeated in groups
    ]


def _parts(text: str) -> Iterator[tuple[str, int]]:
    start = repeated = 0
    while len(text) - start > SIZE:
        low, high = start + SIZE // 2, start + SIZE
        breaks = (text.rfind(mark, low, high) for mark in _BREAKS)
        end = next((position for position in breaks if position >= 0), high)
        yield text[start:end], repeated
        back = end - min(OVERLAP, SIZE // 4)
        breaks = (text.find(mark, back, end) for mark in _BREAKS)
        unbroken = end if text[back:end].isascii() else back
        start = min((position for position in breaks if position >= 0), default=unbroken)
        repeated = end - start
    yield text[start:], repeated
