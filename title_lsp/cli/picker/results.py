"""The list of results, with a cursor and a selection."""

from rich.text import Text
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from title_lsp.cli.picker.rows import draw_row
from title_lsp.protocol.results import SessionRow

Name = tuple[str, str] | None


def name_of(row: SessionRow | None) -> Name:
    return (row["agent"], row["sessionId"]) if row else None


class Results(OptionList, can_focus=False):
    def __init__(self) -> None:
        super().__init__(markup=False, compact=True)
        self.rows: list[SessionRow] = []
        self.selected: set[Name] = set()
        self._cursor: int | None = None
        self._with_projects = False

    @property
    def row(self) -> SessionRow | None:
        return None if self.highlighted is None else self.rows[self.highlighted]

    def show(self, rows: list[SessionRow], *, same_query: bool, with_projects: bool) -> None:
        """Rows that come or go must not move the cursor to another session."""
        chosen, place = name_of(self.row), self.highlighted or 0
        if same_query and rows == self.rows:
            return
        names = list(map(name_of, rows))
        # A row that is out of sight must not be changed along with the others.
        self.selected = self.selected.intersection(names) if same_query else set()
        self.rows = rows
        self._with_projects = with_projects or len({row["project"] for row in rows}) > 1
        self._draw((names.index(chosen) if chosen in names else place) if same_query else 0)

    def select(self, names: set[Name]) -> None:
        self.selected = names
        self._draw(self.highlighted or 0)

    def on_resize(self) -> None:
        self._draw(self.highlighted or 0)

    def watch_highlighted(self, highlighted: int | None) -> None:
        """The cursor is a mark in the margin, which shows in any theme and with no colour."""
        super().watch_highlighted(highlighted)
        before, self._cursor = self._cursor, highlighted
        for place in {before, highlighted} if before != highlighted else ():
            if place is not None and place < self.option_count:
                self.replace_option_prompt_at_index(place, self._text(place))

    def _draw(self, place: int) -> None:
        cursor, top = min(place, len(self.rows) - 1) if self.rows else None, self.scroll_y
        self.clear_options()
        self._cursor = cursor
        self.add_options([Option(self._text(place)) for place in range(len(self.rows))])
        self.scroll_y = top
        self.highlighted = cursor

    def _text(self, place: int) -> Text:
        row = self.rows[place]
        margin = Text.assemble(
            ("▌" if place == self._cursor else " ", "bold magenta"),
            ("✓" if name_of(row) in self.selected else " ", "bold green"),
        )
        width = (self.size.width or self.app.size.width) - 1
        return draw_row(row, margin, width, with_project=self._with_projects)
