"""A title is one column of a session's row. opencode does not record who made it."""

import re
import sqlite3
from pathlib import Path

from title_lsp.agents.base.foreign_database import read_only, updating
from title_lsp.agents.opencode import rows
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.source import Busy, Changed, Gone, TitleScan, TitleStore, Unsafe
from title_lsp.session import Handle, Title
from title_lsp.times import epoch_time

_PLACEHOLDER = re.compile(
    r"(?:(?:New|Child) session - \d{4}-[\d-]{5}T[\d:.]{12}Z|ACP Session [\da-f-]{36})"
    r"(?: \(fork #\d+\))?"
)
_TIMEOUT = 1.0


def title_of(stored: object) -> Title | None:
    title = read_title(stored, None)
    return None if title and _PLACEHOLDER.fullmatch(title.text) else title


class OpencodeTitles(TitleStore):
    can_clear = True

    def __init__(self, program: str, database: Path) -> None:
        self._program, self._database = program, database
        self._was_locked = False

    def read(self, session: Handle) -> TitleScan:
        with read_only(self._database, rows.TABLES) as connection:
            return TitleScan(title_of(_row(connection, session).title))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, None)

    def write_blocker(self, session: Handle) -> str | None:
        # Wait for a short transaction, but not again for a lock that has already timed out.
        timeout, self._was_locked = 0 if self._was_locked else _TIMEOUT, False
        try:
            with updating(self._database, rows.TABLES, timeout):
                pass
        except (Busy, Gone) as problem:
            code = getattr(problem.__cause__, "sqlite_errorcode", None)
            self._was_locked = code == sqlite3.SQLITE_BUSY
        return f"{self._program} has its database locked" if self._was_locked else None

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        try:
            with updating(self._database, rows.TABLES, _TIMEOUT) as connection:
                row = _row(connection, session)
                if title_of(row.title) != replacing:
                    raise Changed
                # Leave `time_updated` alone, because opencode orders its list by it.
                connection.execute(
                    f"UPDATE {row.table} SET title = ? WHERE id = ?",
                    (title.text if title else _untitled(row), row.id),
                )
        except Busy as problem:
            reason = f"{self._program}'s database could not be written: {problem.__cause__}"
            raise Unsafe(reason) from problem


def _row(connection: sqlite3.Connection, session: Handle) -> rows.SessionRow:
    if not (row := rows.sessions(connection, session.ref).get(session.ref)):
        raise Gone
    return row


def _untitled(row: rows.SessionRow) -> str | None:
    """What opencode itself stores until it has a title."""
    return f"New session - {epoch_time(row.created / 1000)}" if row.table == rows.FIRST else None
