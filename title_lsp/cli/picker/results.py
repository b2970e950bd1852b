"""The list of results, which loads more rows as the cursor nears its end."""

from textual.widgets import OptionList
from textual.widgets.option_list import Option

from title_lsp.cli.picker.rows import draw_row
from title_lsp.results import SessionRow


def name_of(row: SessionRow | None) -> tuple[str, str] | None:
    return (row["agent"], row["sessionId"]) if row else None


class Results(OptionList, can_focus=False):
    def __init__(self) -> None:
        super().__init__(markup=False, compact=True)
        self.rows: list[SessionRow] = []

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

    def _draw(self, place: int) -> None:
        width = (self.size.width or self.app.size.width) - 1
        self.set_options(Option(draw_row(row, width)) for row in self.rows)
        self.highlighted = min(place, len(self.rows) - 1) if self.rows else None
