"""The session table. Every cell is a `Text`, so that nothing in one is read as markup."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime

from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from title_lsp.protocol.results import Match, SessionRow
from title_lsp.text import safe_line

_SHORTEST_ID = 8
_WIDEST_ID = 20
_WIDEST_FOLDER = 18
_ROOM_FOR_AGENT, _ROOM_FOR_FOLDER = 56, 76
_AGES = ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "m"))


def label_of(row: SessionRow) -> Text:
    if "title" not in row:
        return Text(row["label"], style="dim italic")
    return Text(row["label"], style="dim" if row.get("titleSource") == "auto" else "")


def print_table(
    rows: Sequence[SessionRow], every_id: Sequence[str], total: int, *, with_folders: bool
) -> None:
    """`every_id` is sorted, and is what each shortened id must differ from."""
    console = Console(highlight=False)
    columns = {
        "ID": [Text(_short_id(row["sessionId"], every_id), style="cyan") for row in rows],
        "Age": [Text(age(row["updatedAt"])) for row in rows],
    }
    if console.width >= _ROOM_FOR_AGENT:
        columns["Agent"] = [Text(row["agent"]) for row in rows]
    if with_folders and console.width >= _ROOM_FOR_FOLDER:
        columns["Folder"] = [_folder(row["cwd"]) for row in rows]

    table = Table(box=None, pad_edge=False, expand=True, header_style="bold")
    for heading in columns:
        # An id folds, because a cut one could not be typed.
        table.add_column(heading, max_width=_WIDEST_ID, overflow="fold")
    table.add_column("Title", ratio=1, no_wrap=True, overflow="ellipsis")
    for row, *cells in zip(rows, *columns.values(), strict=True):
        table.add_row(*cells, _title_cell(row))
    console.print(table)

    notes = [f"{len(rows)} of {total}; --limit shows more"] if total > len(rows) else []
    marks = {"running": "● running", "held": "* held: see title-lsp doctor"}
    notes += [note for field, note in marks.items() if any(row.get(field) for row in rows)]
    if notes:
        console.print(Text("   ".join(notes), style="dim"))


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
    title = Text.assemble(
        ("● " if row.get("running") else "", "green"),
        ("* " if row["held"] else "", "yellow"),
        label,
    )
    return Group(title, *lines)


def _highlighted(match: Match) -> Text:
    line, units = Text(match["text"], style="blue"), match["text"].encode("utf-16-le")
    for pair in match["ranges"]:
        start, end = (len(units[: 2 * unit].decode("utf-16-le")) for unit in pair)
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


def _folder(cwd: str) -> Text:
    name = Text(safe_line(os.path.basename(cwd) or cwd))
    name.truncate(_WIDEST_FOLDER, overflow="ellipsis")
    return name


def age(updated_at: str) -> str:
    try:
        seconds = (datetime.now(UTC) - datetime.fromisoformat(updated_at)).total_seconds()
    except ValueError:
        return "?"
    return next((f"{seconds // unit:.0f}{name}" for unit, name in _AGES if seconds >= unit), "now")
