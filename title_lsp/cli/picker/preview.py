"""The preview. It draws only the blocks on screen, so a session's length does not matter."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.widget import Widget

from title_lsp.cli.picker.rows import matched_words
from title_lsp.protocol.results import Match

if TYPE_CHECKING:
    from title_lsp.cli.picker.blocks import Block

_LINES_ABOVE_MATCH = 2
_WHEEL_LINES = 3


class Preview(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.matches: list[Match] = []
        self.match_number = 0
        self._blocks: Sequence[Block] = ()
        self._words: list[str] = []
        self._top = self._line = 0
        """The first block on screen, and its first line there."""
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
        if self.matches:
            entries = [match["entry"] for match in self.matches]
            place = bisect_left(entries, best["entry"] if best else 0)
            self.go_to_match(self.matches.index(best) if best in self.matches else place)

    def follow(self, blocks: "Sequence[Block]") -> None:
        """The same session, which has changed. The place on screen stays."""
        self._blocks, self._top = blocks, min(self._top, max(len(blocks) - 1, 0))
        self._redraw()

    def go_to_match(self, number: int) -> None:
        if not (self.matches and self._blocks):
            return
        self.match_number = number % len(self.matches)
        match = self.matches[self.match_number]
        words = [word.lower() for word in matched_words(match)]
        first = bisect_left(self._blocks, match["entry"], key=lambda b: b.entries[-1]["entry"])
        self._top = min(first, len(self._blocks) - 1)
        for index in range(first, len(self._blocks)):
            piece = self._blocks[index].piece
            if piece is None or self._blocks[index].first != match["entry"]:
                break
            if words and all(word in piece.lower() for word in words):
                self._top = index
                break
        self._unfolded.add(self._top)
        self._drawn.pop(self._top, None)
        lines = [line.plain.lower() for line in self._lines(self._top)]
        around = set(match["text"].lower().split())

        def likeness(number: int) -> tuple[int, int]:
            line = lines[number]
            return sum(word in line for word in words), len(around.intersection(line.split()))

        self._line = max(range(len(lines)), key=likeness, default=0)
        self.move(-_LINES_ABOVE_MATCH)

    def toggle_steps(self) -> None:
        self._all_unfolded, self._unfolded = not self._all_unfolded, set()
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
            lines += self._lines(index)[self._line if index == self._top else 0 :]
            if len(lines) >= self.size.height:
                break
        return Text("\n", no_wrap=True).join(lines[: self.size.height])

    def on_resize(self) -> None:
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
