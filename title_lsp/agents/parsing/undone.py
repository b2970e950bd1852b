"""Finds the records that a later one undid, before they are read.

Looking ahead lets a large file be read in steps, and still give the dialog as it ended.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from title_lsp.agents.parsing.state import ReadState, Rewritten
from title_lsp.agents.parsing.transcript import Progress, Transcript

_MAX_SIZE = 2**30
"""Scanning a larger file in one go would delay all others, so its undone turns stay."""

Span = tuple[int, int]
"""From the start of one line to the end of the same or a later one."""


class Undone(ABC):
    def __init__(self, transcript: Transcript, state: ReadState, end: int | None = None) -> None:
        """Raises Rewritten if a record that was read is now undone or redone. Stops at `end`."""
        self._transcript, self._reader = transcript, state
        self._end = transcript.size if end is None else end
        self.notes: dict[str, Any] = state.notes.setdefault("undone", {"bounds": []})
        self.progress = Progress(*self.notes.get("progress", ()))
        if transcript.size > _MAX_SIZE:
            self.progress = Progress(self._end)
        elif not self.only_adds():
            self.progress = Progress()
            bounds = _merged(self.find())
            if _before(bounds, state.offset) != _before(self.notes["bounds"], state.offset):
                raise Rewritten
            self.notes["bounds"] = bounds
        self.notes["progress"] = [self.progress.offset, self.progress.in_long_line]

    @abstractmethod
    def only_adds(self) -> bool:
        """True if the new lines, read through `blocks` or `lines`, certainly undo nothing."""

    @abstractmethod
    def find(self) -> Iterable[Span]:
        """The undone parts. `lines` now starts at the beginning of the file."""

    def blocks(self) -> Iterator[bytes]:
        return self._transcript.blocks(self.progress, self._end)

    def lines(self) -> Iterator[bytes]:
        return self._transcript.lines(self.progress, self._end)

    def limit(self, stop: int) -> int:
        """Stops the reader before a line that was incomplete during the look-ahead."""
        return min(stop, self.progress.offset)

    def covers_record(self) -> bool:
        """Whether the record that ends at `state.offset` was undone."""
        bounds = self.notes["bounds"]
        return bool(bounds) and bisect_left(bounds, self._reader.offset) % 2 == 1


def _merged(spans: Iterable[Span]) -> list[int]:
    bounds: list[int] = []
    for start, end in sorted(spans):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(bounds[-1], end)
        else:
            bounds += [start, end]
    return bounds


def _before(bounds: list[int], offset: int) -> list[int]:
    earlier = bounds[: bisect_left(bounds, offset)]
    return [*earlier, offset] if len(earlier) % 2 else earlier
