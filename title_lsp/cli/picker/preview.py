"""The preview. It draws only the blocks on screen, so a session's length does not matter."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text
from textual import events
from textual.widget import Widget

from title_lsp.cli.picker.rows import matched_words
from title_lsp.protocol.results import Match

if TYPE_CHECKING:
    from title_lsp.cli.picker.blocks import Block

_LINES_ABOVE_MATCH = 2
_WHEEL_LINES = 3
_CURRENT_MATCH = "bold reverse underline yellow"


class _Place(NamedTuple):
    block: int
    line: int
    start: int
    end: int


class Preview(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.matches: list[Match] = []
        self.match_number = 0
        self._blocks: Sequence[Block] = ()
        self._words: list[str] = []
        self._top = self._line = 0
        """The first block on screen, and its first line there."""
        self._current: _Place | None = None
        self._all_unfolded = False
        self._unfolded: set[int] = set()
        self._drawn: dict[int, list[Text]] = {}

    def show(self, blocks: "Sequence[Block]", matches: list[Match], best: Match | None) -> None:
        """Open at the `best` of the matches, or at the start."""
        self._top = self._line = 0
        self._unfolded = set()
        self.matches = [match for match in matches if "entry" in match]
        self._words = sorted({w for m in matches for w in matched_words(m)}, key=len, reverse=True)
        self.follow(blocks)
        self._current = None
        entry, text = (best["entry"], best["text"]) if best else (0, "")
        places = [(match["entry"] >= entry, match["text"] == text) for match in self.matches]
        self.go_to_match(places.index(max(places)) if places else 0)

    def follow(self, blocks: "Sequence[Block]") -> None:
        """The same session, which has changed. The place on screen stays."""
        self._blocks, self._top = blocks, min(self._top, max(len(blocks) - 1, 0))
        self._redraw()

    def go_to_match(self, number: int) -> None:
        if not (self.matches and self._blocks):
            return
        self.match_number = number % len(self.matches)
        match = self.matches[self.match_number]
        entry, word, nth = match["entry"], "".join(matched_words(match)[:1]), match.get("nth", 0)
        index = bisect_left(self._blocks, entry, key=lambda block: block.entries[-1]["entry"])
        index = min(index, len(self._blocks) - 1)
        # `nth` counts within the entry, and a block may hold several entries, or a piece of one.
        nth += sum(e["text"].count(word) for e in self._blocks[index].entries if e["entry"] < entry)
        while index + 1 < len(self._blocks) and self._blocks[index + 1].continues:
            if nth < (in_piece := (self._blocks[index].piece or "").count(word)):
                break
            index, nth = index + 1, nth - in_piece
        self._unfolded.add(index)
        self._drawn.pop(index, None)
        places = [
            _Place(index, number, *found.span())
            for number, line in enumerate(self._lines(index))
            for found in re.finditer(r"\s+".join(map(re.escape, word.split())), line.plain)
        ]
        self._current = places[min(nth, len(places) - 1)] if places else None
        self._top, self._line = index, self._current.line if self._current else 0
        self.move(-_LINES_ABOVE_MATCH)

    def toggle_steps(self) -> None:
        self._all_unfolded, self._unfolded = not self._all_unfolded, set()
        self._current = None
        self._redraw()

    def move(self, lines: int) -> None:
        if self._blocks:
            line = self._line + lines
            while line < 0 < self._top:
                self._top -= 1
                line += len(self._lines(self._top))
            while line >= len(self._lines(self._top)) and self._top < len(self._blocks) - 1:
                line -= len(self._lines(self._top))
                self._top += 1
            self._line = max(0, min(line, len(self._lines(self._top)) - 1))
            self.refresh()

    def render(self) -> Text:
        lines: list[Text] = []
        for index in range(self._top, len(self._blocks)):
            drawn = [*self._lines(index)]
            if (place := self._current) and place.block == index and place.line < len(drawn):
                drawn[place.line] = drawn[place.line].copy()
                drawn[place.line].stylize(_CURRENT_MATCH, place.start, place.end)
            lines += drawn[self._line if index == self._top else 0 :]
            if len(lines) >= self.size.height:
                break
        return Text("\n", no_wrap=True).join(lines[: self.size.height])

    def on_resize(self) -> None:
        self._current = None
        self._redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(_WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-_WHEEL_LINES)

    def _redraw(self) -> None:
        self._drawn.clear()
        self.refresh()

    def _lines(self, index: int) -> list[Text]:
        from title_lsp.cli.picker.blocks import draw_block

        if index not in self._drawn:
            unfolded = self._all_unfolded or index in self._unfolded
            width = max(self.size.width, 20)
            lines = draw_block(self._blocks[index], width, self._words, unfolded)
            following = self._blocks[index + 1 : index + 2]
            self._drawn[index] = lines if following and following[0].continues else [*lines, Text()]
        return self._drawn[index]
