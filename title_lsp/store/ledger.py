"""The durable record of the titles that title-lsp gave. Rows are only ever added."""

import sqlite3
from pathlib import Path
from typing import Any, Literal, NamedTuple

from title_lsp.errors import Failure
from title_lsp.session import Title, TitleSource
from title_lsp.store.database import Database, is_damage

FORMAT_VERSION = 1

State = Literal["writing", "held", "written", "dropped"]
Key = tuple[str, str]
"""An agent's name and a session id."""

_SCHEMA = """
CREATE TABLE titles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recorded_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    decision TEXT NOT NULL,
    state TEXT NOT NULL,
    title TEXT NOT NULL,
    source TEXT,
    stored_source TEXT,
    chosen INTEGER NOT NULL,
    write_back INTEGER NOT NULL,
    replaced_title TEXT,
    replaced_source TEXT
);
CREATE INDEX titles_by_session ON titles (agent, session_id, id)
"""
_COLUMNS = """decision, state, title, source, stored_source, chosen, write_back,
    replaced_title, replaced_source"""


class Entry(NamedTuple):
    decision: str
    """Names one act of titling, across the rows that follow its state."""
    state: State
    title: Title
    stored_source: TitleSource | None
    """The source that the agent's store gives this title, which may not be the true one."""
    chosen: bool
    write_back: bool
    replaced: Title | None


class History(NamedTuple):
    """The end of a session's rows."""

    last_id: int = 0
    entry: Entry | None = None
    writing: Entry | None = None
    """A later write that is under way, failed or was cut off. It counts only if it landed."""


class Ledger(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._checked = False

    def head(self) -> int:
        with self.transaction() as connection:
            return connection.execute("SELECT max(id) FROM titles").fetchone()[0] or 0

    def last_ids(self, after: int = 0) -> dict[Key, int]:
        query = "SELECT agent, session_id, id FROM titles WHERE id > ? ORDER BY id"
        with self.transaction() as connection:
            return {(agent, name): row for agent, name, row in connection.execute(query, (after,))}

    def history(self, key: Key) -> History:
        query = f"""SELECT id, {_COLUMNS} FROM titles WHERE agent = ? AND session_id = ?
            ORDER BY id DESC"""
        history = History()
        with self.transaction() as connection:
            for row_id, *row in connection.execute(query, key):
                entry = _entry(row)
                if entry.state != "writing":
                    return History(history.last_id or row_id, entry, history.writing)
                history = History(history.last_id or row_id, None, history.writing or entry)
        return history

    def add(self, key: Key, entry: Entry, *, after: int | None = None) -> bool:
        """Add a row; with `after`, only if that is still the session's last."""
        values = (
            *key,
            entry.decision,
            entry.state,
            *entry.title,
            entry.stored_source,
            entry.chosen,
            entry.write_back,
            *(entry.replaced or (None, None)),
        )
        last = "SELECT max(id) FROM titles WHERE agent = ? AND session_id = ?"
        with self.transaction(write=True) as connection:
            if not self._checked:
                if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise self._damaged()
                self._checked = True
            if after is not None and connection.execute(last, key).fetchone()[0] != after:
                return False
            connection.execute(
                f"INSERT INTO titles (agent, session_id, {_COLUMNS}) VALUES (?{', ?' * 10})", values
            )
        return True

    def _prepare(self, connection: sqlite3.Connection) -> None:
        version, tables = connection.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        if version > FORMAT_VERSION:
            raise Failure(
                "write_failed",
                f"The ledger {self.path} is in format {version}, which is too new for this "
                "title-lsp. It is left as it is. Upgrade title-lsp.",
            )
        if version == 0 and tables:
            raise self._damaged()
        connection.execute("PRAGMA synchronous = FULL")
        if version == 0:
            self._create(connection, _SCHEMA, FORMAT_VERSION)

    def _explain(self, error: Exception) -> Failure:
        if is_damage(error):
            return self._damaged()
        return Failure(
            "write_failed",
            f"Cannot use the ledger {self.path}: {error}. Check the disk's free space, the "
            "folder's permissions, and that no other program holds the file.",
        )

    def _damaged(self) -> Failure:
        return Failure(
            "write_failed",
            f"The ledger {self.path} is damaged, and is left as it is. Restore it from a "
            "backup, or move it away to go on without the titles that it holds.",
        )


def _entry(row: list[Any]) -> Entry:
    decision, state, text, source, stored_source, chosen, write_back, old_text, old_source = row
    replaced = Title(old_text, old_source) if old_text else None
    return Entry(
        decision,
        state,
        Title(text, source),
        stored_source,
        bool(chosen),
        bool(write_back),
        replaced,
    )
