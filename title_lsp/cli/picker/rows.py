"""Draws a session's row. All is `Text`, so that nothing from a transcript is read as markup."""

import time
from datetime import datetime

from rich.text import Text

from title_lsp.cli.table import age, label_of, marks_of
from title_lsp.protocol.results import Match, SessionRow, match_spans

MATCHED = "bold underline"
_MIN_PLACE, _AGENT = 14, 8
_DAY = 86400
_BEFORE_MATCH = 24


def draw_row(row: SessionRow, margin: Text, width: int, *, with_project: bool) -> Text:
    width -= margin.cell_len
    note = Text(f" {_note(row)}".rstrip(), "red" if "expiresAt" in row else "dim")
    place = Text.assemble(
        (f"{row['project']} " if with_project else "", "cyan"), (row.get("gitBranch", ""), "dim")
    )
    facts = Text.assemble(
        _fitted(place, max(width // 5, _MIN_PLACE)),
        " ",
        _fitted(Text(row["agent"]), _AGENT),
        (f"{row['turns']:4}t", "dim"),
        f"{age(row['updatedAt']):>5}",
    )
    pin = ("★ " if row.get("pinned") else "", "yellow")
    room = max(width - facts.cell_len - note.cell_len - 1, 8)
    label = _fitted(Text.assemble(pin, marks_of(row), label_of(row)), room)
    line = Text.assemble(margin, label, note, " ", facts)
    if match := next((m for m in row.get("matches", ()) if m["text"] != row["label"]), None):
        line.append_text(Text.assemble("\n", margin[:1], " ", _fitted(_match_line(match), width)))
    line.no_wrap = True
    return line


def matched_words(match: Match) -> list[str]:
    return [match["text"][start:end] for start, end in match_spans(match)]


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
