"""The list of results, which loads more rows as the cursor nears its end."""

from rich.text import Text
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from title_lsp.cli.picker.rows import draw_row
from title_lsp.protocol.results import SessionRow


def name_of(row: SessionRow | None) -> tuple[str, str] | None:
    return (row["agent"], row["sessionId"]) if row else None


class Results(OptionList, can_focus=False):
    def __init__(self) -> None:
        super().__init__(markup=False, compact=True)
        self.rows: list[SessionRow] = []
        self._marked: int | None = None

    @property
    def row(self) -> SessionRow | None:
        return None if self.highlighted is None else self.rows[self.highlighted]

    def show(self, rows: list[SessionRow], *, same_query: bool) -> None:
        """Rows that come or go must not move the cursor to another session."""
        chosen, place = name_of(self.row), self.highlighted or 0
        if same_query and rows == self.rows:
            return
        names = list(map(name_of, rows))
        self.rows = rows
        self._draw((names.index(chosen) if chosen in names else place) if same_query else 0)

    def on_resize(self) -> None:
        self._draw(self.highlighted or 0)

    def watch_highlighted(self, highlighted: int | None) -> None:
        """A mark in the margin shows in any theme, and with no colour."""
        super().watch_highlighted(highlighted)
        before, self._marked = self._marked, highlighted
        for place in {before, highlighted} if before != highlighted else ():
            if place is not None and place < self.option_count:
                self.replace_option_prompt_at_index(place, self._text(place))

    def _draw(self, place: int) -> None:
        marked = min(place, len(self.rows) - 1) if self.rows else None
        self.clear_options()
        self._marked = marked
        self.add_options([Option(self._text(place)) for place in range(len(self.rows))])
        self.highlighted = marked

    def _text(self, place: int) -> Text:
        width = (self.size.width or self.app.size.width) - 1
        return draw_row(self.rows[place], width, chosen=place == self._marked)
