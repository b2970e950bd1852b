"""The session table. Every cell is a `Text`, so that nothing in one is read as markup."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from title_lsp.protocol.results import Match, SessionRow, match_spans

_SHORTEST_ID = 8
_WIDEST_ID = 20
_WIDEST_NAME, _NARROW_NAME = 20, 10
_MIN_TITLE_WIDTH = 30
_AGES = ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "m"))


class Mark(NamedTuple):
    sign: str
    style: str
    meaning: str


# By the field or status that shows it.
MARKS = {
    "waiting": Mark("◆", "bold magenta", "waiting for you"),
    "running": Mark("●", "green", "running"),
    "held": Mark("*", "yellow", "held: see title-lsp doctor"),
    "stale": Mark("~", "yellow", "stale: see title-lsp title --stale"),
    "forkOf": Mark("↳", "cyan", "fork"),
    "continuedFrom": Mark("»", "cyan", "continues another session"),
}


def label_of(row: SessionRow) -> Text:
    if "title" not in row:
        return Text(row["label"], style="dim italic")
    return Text(row["label"], style="dim" if row.get("titleSource") == "auto" else "")


def print_table(
    rows: Sequence[SessionRow], every_id: Sequence[str], total: int, *, with_projects: bool
) -> None:
    """`every_id` is sorted, and is what each shortened id must differ from."""
    console = Console(highlight=False)
    columns = {
        "ID": [Text(_short_id(row["sessionId"], every_id), style="cyan") for row in rows],
        "Age": [Text(age(row["updatedAt"])) for row in rows],
        "Agent": [Text(row["agent"]) for row in rows],
        "Project": [_name(row["project"]) for row in rows],
        "Branch": [_name(row.get("gitBranch", "")) for row in rows],
        "Turns": [Text(str(row["turns"]), justify="right") for row in rows],
    }
    if not with_projects and len({row["project"] for row in rows}) == 1:
        del columns["Project"]
    if not any(columns["Branch"]):
        del columns["Branch"]
    _fit(columns, console.width - _MIN_TITLE_WIDTH)

    table = Table(box=None, pad_edge=False, expand=True, header_style="bold")
    for heading in columns:
        # An id folds, because a cut one could not be typed.
        table.add_column(heading, max_width=_WIDEST_ID, overflow="fold")
    table.add_column("Title", ratio=1, no_wrap=True, overflow="ellipsis")
    for row, *cells in zip(rows, *columns.values(), strict=True):
        table.add_row(*cells, _title_cell(row))
    console.print(table)

    notes = [f"{len(rows)} of {total}; --limit shows more"] if total > len(rows) else []
    used = {name for row in rows for name in _mark_names(row)}
    notes += [f"{mark} {meaning}" for name, (mark, _, meaning) in MARKS.items() if name in used]
    if notes:
        console.print(Text("   ".join(notes), style="dim"))


def _fit(columns: dict[str, list[Text]], room: int) -> None:
    """Shorten the names, and then drop columns, until the rest fits."""

    def is_too_wide() -> bool:
        widths = (max(len(name), *(c.cell_len for c in cells)) for name, cells in columns.items())
        return sum(min(width, _WIDEST_ID) + 2 for width in widths) > room

    names = [*columns.get("Project", ()), *columns.get("Branch", ())]
    for cell in names if is_too_wide() else ():
        cell.truncate(_NARROW_NAME, overflow="ellipsis")
    for heading in ("Branch", "Turns", "Project", "Agent"):
        if is_too_wide():
            columns.pop(heading, None)


def marks_of(row: SessionRow) -> Text:
    return Text.assemble(
        *((f"{MARKS[name].sign} ", MARKS[name].style) for name in _mark_names(row))
    )


def _mark_names(row: SessionRow) -> list[str]:
    names = [name for name in MARKS if row.get(name)]
    if row.get("status") == "waiting":
        return ["waiting", *(name for name in names if name != "running")]
    return names


def _title_cell(row: SessionRow) -> Group:
    label, lines = label_of(row), list[Text]()
    for match in row.get("matches", ()):
        if match["role"] == "title" and match["text"] == row["label"]:
            label.spans += _highlighted(match).spans
        elif not lines:
            where = "" if match["role"] in ("user", "assistant", "title") else f"{match['role']}: "
            lines.append(Text.assemble((where, "dim"), _highlighted(match)))
    if "matches" not in row and row.get("snippet", row["label"]) != row["label"]:
        lines.append(Text(row["snippet"], style="blue"))
    for line in lines:
        line.no_wrap, line.overflow = False, "fold"
    return Group(Text.assemble(marks_of(row), label), *lines)


def _highlighted(match: Match) -> Text:
    line = Text(match["text"], style="blue")
    for start, end in match_spans(match):
        line.stylize("not dim bold underline", start, end)
    return line


def _short_id(session_id: str, every_id: Sequence[str]) -> str:
    if len(session_id) <= _WIDEST_ID:
        return session_id
    place = bisect_left(every_id, session_id)
    neighbours = [*every_id[max(0, place - 1) : place], *every_id[place + 1 : place + 2]]
    length = _SHORTEST_ID
    while length < len(session_id) and any(n.startswith(session_id[:length]) for n in neighbours):
        length += 1
    return session_id[:length]


def _name(text: str) -> Text:
    name = Text(text)
    name.truncate(_WIDEST_NAME, overflow="ellipsis")
    return name


def age(updated_at: str) -> str:
    try:
        seconds = (datetime.now(UTC) - datetime.fromisoformat(updated_at)).total_seconds()
    except ValueError:
        return "?"
    return next((f"{seconds // unit:.0f}{name}" for unit, name in _AGES if seconds >= unit), "now")
