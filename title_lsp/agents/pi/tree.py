"""The links between records. pi resumes the branch that leads from the last line to the root."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from title_lsp.agents.parsing.transcript import Progress
from title_lsp.agents.parsing.undone import Span, Undone


class Head(msgspec.Struct):
    """A record's links. Decoding only these skips the tools' output."""

    type: Any = None
    id: Any = None
    parent: Any = msgspec.field(default=msgspec.UNSET, name="parentId")
    version: Any = None


class Line(NamedTuple):
    start: int
    end: int
    head: Head | None
    """None for a line that pi skips, since it is not one whole record."""


_DECODER = msgspec.json.Decoder(Head)


def scan(lines: Iterable[bytes], progress: Progress) -> list[Line]:
    """`lines` must move `progress`. A line that is too long to read leaves a gap."""
    return [Line(progress.offset - len(line), progress.offset, _head_of(line)) for line in lines]


def _head_of(line: bytes) -> Head | None:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(line)
    # pi accepts half an emoji, and bytes that are not UTF-8. msgspec does not.
    with suppress(ValueError, RecursionError):
        return msgspec.convert(json.loads(line.decode("utf-8-sig", "replace")), Head)
    return None


class Abandoned(Undone):
    """The records that are not on the live branch."""

    def only_adds(self) -> bool:
        for _, head in self._records():
            if head.parent not in (msgspec.UNSET, self.notes.get("leaf")):
                return False
            self.notes["leaf"] = head.id
        return True

    def find(self) -> Iterator[Span]:
        records = self._records()
        places: dict[str, int] = {}
        parents: list[int] = []
        for place, (_, head) in enumerate(records):
            # Where a parent is lost or was never stored, what came before is kept.
            if isinstance(head.parent, str):
                parents.append(places.get(head.parent, place - 1))
            else:
                parents.append(-1 if head.parent is None else place - 1)
            if isinstance(head.id, str):
                places[head.id] = place
            self.notes["leaf"] = head.id
        place = len(records) - 1
        while place >= 0:
            skipped = records[(parent := parents[place]) + 1 : place]
            # A running pi skips our title record, which changes no entry.
            if any(head.type == "message" for _, head in skipped):
                yield skipped[0][0].start, skipped[-1][0].end
            place = parent

    def _records(self) -> list[tuple[Line, Head]]:
        lines = scan(self.lines(), self.progress)
        return [(line, line.head) for line in lines if line.head and line.head.type != "session"]
