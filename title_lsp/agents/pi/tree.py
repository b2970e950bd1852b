"""The links between records. pi resumes the branch that leads from the last line to the root."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from title_lsp.agents.parsing.transcript import Progress, Transcript


class Head(msgspec.Struct):
    """What places a record. Decoding only this passes over the tools' output quickly."""

    type: Any = None
    id: Any = None
    parent: Any = msgspec.field(default=msgspec.UNSET, name="parentId")
    version: Any = None


class Line(NamedTuple):
    start: int
    end: int
    head: Head | None
    """None for a line that pi passes over, since it is not one whole record."""


_DECODER = msgspec.json.Decoder(Head)


def scan(transcript: Transcript, progress: Progress) -> list[Line]:
    """The lines from `progress` on. One that is too long to read leaves a gap."""
    return [
        Line(progress.offset - len(line), progress.offset, _head_of(line))
        for line in transcript.lines(progress, transcript.size)
    ]


def _head_of(line: bytes) -> Head | None:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(line)
    # pi takes half an emoji, and bytes that are not UTF-8. msgspec does not.
    with suppress(ValueError, RecursionError):
        return msgspec.convert(json.loads(line.decode("utf-8-sig", "replace")), Head)
    return None


def abandoned(lines: list[Line]) -> list[tuple[int, int]]:
    """The byte ranges that the live branch leaps over, last first."""
    records = [(line, line.head) for line in lines if line.head and line.head.type != "session"]
    places: dict[str, int] = {}
    parents: list[int] = []
    for place, (_, head) in enumerate(records):
        # Where a parent is lost or was never stored, what came before is kept.
        known = places.get(head.parent, place - 1) if isinstance(head.parent, str) else place - 1
        parents.append(-1 if head.parent is None else known)
        if isinstance(head.id, str):
            places[head.id] = place
    ranges = []
    place = len(records) - 1
    while place >= 0:
        if (parent := parents[place]) < place - 1:
            ranges.append((records[parent + 1][0].start, records[place - 1][0].end))
        place = parent
    return ranges
