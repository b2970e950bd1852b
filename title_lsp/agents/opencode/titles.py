"""A title is one column of a session's row. Nothing says who made it."""

import re
import sqlite3
from pathlib import Path

from title_lsp.agents.base.foreign_database import read_only, updating
from title_lsp.agents.opencode import rows
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.source import Busy, Changed, Gone, TitleScan, TitleStore, Unsafe
from title_lsp.session import Handle, Title
from title_lsp.times import epoch_time

_PLACEHOLDER = re.compile(r"(New|Child) session - \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
_PATIENCE = 1.0


def title_of(row: rows.SessionRow) -> Title | None:
    title = read_title(row.title, None)
    return None if title and _PLACEHOLDER.fullmatch(title.text) else title


class OpencodeTitles(TitleStore):
    can_clear = True

    def __init__(self, database: Path) -> None:
        self._database = database
        self._was_locked = False

    def read(self, session: Handle) -> TitleScan:
        with read_only(self._database, rows.TABLES) as connection:
            return TitleScan(title_of(_row(connection, session)))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, None)

    def write_blocker(self, session: Handle) -> str | None:
        # A usual transaction is waited out. One that proved long is not waited for again.
        patience, self._was_locked = 0 if self._was_locked else _PATIENCE, False
        try:
            with updating(self._database, rows.TABLES, patience):
                pass
        except (Busy, Gone) as problem:
            code = getattr(problem.__cause__, "sqlite_errorcode", None)
            self._was_locked = code == sqlite3.SQLITE_BUSY
        return "opencode has its database locked" if self._was_locked else None

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        try:
            with updating(self._database, rows.TABLES, _PATIENCE) as connection:
                row = _row(connection, session)
                if title_of(row) != replacing:
                    raise Changed
                # opencode orders its list by `time_updated`, which therefore stays.
                connection.execute(
                    f"UPDATE {row.table} SET title = ? WHERE id = ?",
                    (title.text if title else _untitled(row), row.id),
                )
        except Busy as problem:
            raise Unsafe(f"opencode's database took no write: {problem.__cause__}") from problem


def _row(connection: sqlite3.Connection, session: Handle) -> rows.SessionRow:
    if not (row := rows.sessions(connection, session.ref).get(session.ref)):
        raise Gone
    return row


def _untitled(row: rows.SessionRow) -> str | None:
    """What opencode itself stores until it has a title."""
    return f"New session - {epoch_time(row.created / 1000)}" if row.table == rows.FIRST else None
