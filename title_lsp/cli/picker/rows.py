"""Draws a session's row. All is `Text`, so that nothing from a transcript is read as markup."""

import os
import time
from datetime import datetime

from rich.text import Text

from title_lsp.cli.table import age, label_of
from title_lsp.protocol.results import Match, SessionRow

MATCHED = "bold underline"
_PROJECT, _AGENT, _AGE = 16, 8, 4
_DAY = 86400
_BEFORE_MATCH = 24


def draw_row(row: SessionRow, width: int, *, chosen: bool) -> Text:
    margin = Text("▌ " if chosen else "  ", "bold magenta")
    width -= margin.cell_len
    marks = [
        ("★ " if row.get("pinned") else "", "yellow"),
        ("● " if row.get("running") else "", "green"),
    ]
    note = Text(f" {_note(row)}".rstrip(), "red" if "expiresAt" in row else "dim")
    facts = Text(" ").join(
        [
            _fitted(Text(os.path.basename(row["cwd"]), "cyan"), _PROJECT),
            _fitted(Text(row["agent"]), _AGENT),
            Text(age(row["updatedAt"]).rjust(_AGE)),
        ]
    )
    room = max(width - facts.cell_len - note.cell_len - 1, 8)
    line = Text.assemble(
        margin, _fitted(Text.assemble(*marks, label_of(row)), room), note, " ", facts
    )
    if match := next((m for m in row.get("matches", ()) if m["text"] != row["label"]), None):
        line.append_text(Text.assemble("\n", margin, _fitted(_match_line(match), width)))
    line.no_wrap = True
    return line


def matched_words(match: Match) -> list[str]:
    units = match["text"].encode("utf-16-le")
    return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in match["ranges"]]


def _note(row: SessionRow) -> str:
    if row.get("kept") or row.get("archived"):
        return "kept" if row.get("kept") else "archived"
    if "expiresAt" not in row or row.get("pinned"):
        return ""
    left = datetime.fromisoformat(row["expiresAt"]).timestamp() - time.time()
    return f"{max(left, 0) // _DAY:.0f}d left" if left < 7 * _DAY else ""


def _match_line(match: Match) -> Text:
    text, words = match["text"], matched_words(match)
    start = max(0, text.find(words[0]) - _BEFORE_MATCH) if words else 0
    line = Text(f"  {'…' if start else ''}{text[start:]}", "dim")
    line.highlight_words(words, f"not dim {MATCHED}")
    return line


def _fitted(text: Text, width: int) -> Text:
    text.truncate(width, overflow="ellipsis", pad=True)
    return text
