"""Turns a session's entries into blocks, and a block into lines for the preview."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from title_lsp.app.sharing.blocks import blocks, pieces
from title_lsp.cli.prompts import count
from title_lsp.protocol.results import DialogMessage
from title_lsp.text import safe_line

# Markdown takes a second for a megabyte, so a longer message is shown plain, a piece at a time.
_MAX_MARKDOWN = 20_000
_PIECE = re.compile(r"(?s).{1,4000}(?:\n|\Z)|.{1,4000}")
_STEPS_IN_A_BLOCK = 200
_SPEAKERS = {"user": ("You", "bold cyan"), "assistant": ("Assistant", "bold green")}
_STEP_LOOKS = {
    "command": ("$ ", "yellow"),
    "file": ("", "dim"),
    "error": ("", "red"),
    "commit": ("commit ", "green"),
}
_HIGHLIGHT = "bold reverse"

# With these rules off an address stays text, and no entity can spell a control character.
_PARSER = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference", "entity"])
# Only the terminal's own colours, on its own background, read well in light and dark themes.
_THEME = Theme({"markdown.code": "magenta", "markdown.code_block": "none"})
_CODE_THEME = "ansi_light"


class Block(NamedTuple):
    """A message, a piece of a long one, or a run of steps."""

    entries: list[DialogMessage]
    piece: str | None = None
    continues: bool = False

    @property
    def first(self) -> int:
        return self.entries[0]["entry"]


def make_blocks(entries: Sequence[DialogMessage]) -> list[Block]:
    return [block for run in blocks(entries) for block in _split(run)]


def _split(run: list[DialogMessage]) -> Iterator[Block]:
    if len(text := run[0]["text"]) > _MAX_MARKDOWN:
        for number, piece in enumerate(_PIECE.findall(text)):
            yield Block(run, piece.removesuffix("\n"), number > 0)
    else:
        for start in range(0, len(run), _STEPS_IN_A_BLOCK):
            yield Block(run[start : start + _STEPS_IN_A_BLOCK])


def draw_block(block: Block, width: int, words: Sequence[str], unfolded: bool) -> list[Text]:
    console = Console(width=width, theme=_THEME, force_terminal=True, markup=False, emoji=False)
    lines = []
    for part in _parts(block, unfolded):
        for segments in console.render_lines(part, pad=False):
            line = Text.assemble(*((each.text, each.style or "") for each in segments))
            if words:
                line.highlight_words(words, _HIGHLIGHT, case_sensitive=False)
            lines.append(line)
    return lines


def _parts(block: Block, unfolded: bool) -> Iterator[RenderableType]:
    first = block.entries[0]
    if first["role"] in _SPEAKERS:
        if not block.continues:
            yield Text(*_SPEAKERS[first["role"]])
        if block.piece is not None:
            yield Text(block.piece)
        elif first["role"] == "assistant":
            yield markdown(first["text"])
        else:
            for text, language in pieces(first["text"]):
                yield Text(text) if language is None else _code(text, language)
    elif unfolded:
        for step in block.entries:
            sign, style = _STEP_LOOKS[step["role"]]
            yield Text(f"  {sign}{step['text']}", style)
    else:
        failed = sum(step["role"] == "error" for step in block.entries)
        counts = f"{count(len(block.entries), 'step')}{f', {failed} failed' if failed else ''}"
        yield Text(
            f"▸ {counts}: {safe_line(first['text'])}", "dim", no_wrap=True, overflow="ellipsis"
        )


def _code(text: str, language: str) -> Syntax:
    return Syntax(text, language or "text", theme=_CODE_THEME, word_wrap=True, padding=(0, 1))


def markdown(text: str) -> Markdown:
    rendered = Markdown("", code_theme=_CODE_THEME, hyperlinks=False)
    rendered.parsed = _PARSER.parse(text)
    for token in rendered.parsed:
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"
    return rendered
