"""The ledger's file: created atomically, never overwritten, and complete by itself."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from title_lsp.errors import Failure
from title_lsp.store.locks import holding
from title_lsp.store.sqlite import (
    Database,
    connect,
    create,
    empty_log,
    is_damage,
    leave_wal,
    retry_busy,
)
from title_lsp.system.folders import make_private_folder, open_private

FORMAT_VERSION = 1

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
# A ledger from an earlier release gets these tables and columns when it is opened.
_ADDED_TABLES = """
CREATE TABLE IF NOT EXISTS decisions (
    decision TEXT PRIMARY KEY, previous_title TEXT, previous_source TEXT,
    known TEXT, run TEXT, undoes TEXT
);
CREATE INDEX IF NOT EXISTS undone ON decisions (undoes) WHERE undoes IS NOT NULL;
CREATE TABLE IF NOT EXISTS marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recorded_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    agent TEXT NOT NULL, session_id TEXT NOT NULL,
    pinned INTEGER NOT NULL, hidden INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS marks_by_session ON marks (agent, session_id, id);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""
_ADDED_COLUMNS = """
ALTER TABLE decisions ADD change TEXT;
ALTER TABLE decisions ADD undo TEXT;
ALTER TABLE decisions ADD root TEXT;
ALTER TABLE decisions ADD turns INTEGER;
ALTER TABLE decisions ADD erased INTEGER;
ALTER TABLE decisions ADD position INTEGER;
ALTER TABLE marks ADD decision TEXT;
ALTER TABLE marks ADD last_title INTEGER
"""
_FULL_SCHEMA = f"{_SCHEMA};{_ADDED_TABLES};{_ADDED_COLUMNS}"
_COMPACTING_MILLISECONDS = 5000


class LedgerFile(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._checked = False

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.transaction(write=True) as connection:
            if not self._checked:
                if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise self._damaged()
                self._checked = True
            yield connection

    def compact(self) -> None:
        """Rewrite the file, so that no deleted text is left in free space or in the WAL."""
        with self._connection() as connection:
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute("VACUUM")
            empty_log(connection, _COMPACTING_MILLISECONDS)

    def _begin_file(self) -> None:
        if os.path.lexists(self.path):
            if not self.identity():
                raise self._damaged("damaged: it is empty")
            return
        make_private_folder(self.path.parent)
        with holding(self.path.parent / "locks" / "ledger.lock"):
            if os.path.lexists(self.path):
                return
            for log in self._logs():
                # It may hold the last titles of a ledger that was moved away.
                log.replace(f"{log}.orphan")
            draft = self.path.with_name("ledger.new")
            open(draft, "wb", opener=open_private).close()
            with closing(connect(draft)) as connection:
                create(connection, _FULL_SCHEMA, FORMAT_VERSION)
            draft.replace(self.path)

    def _prepare(self, connection: sqlite3.Connection) -> None:
        if not (version := connection.execute("PRAGMA user_version").fetchone()[0]):
            if not self.in_memory or os.path.lexists(self.path):
                raise self._damaged()
            create(connection, _FULL_SCHEMA, FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise Failure(
                "write_failed",
                f"The ledger {self.path} is in format {version}, which is too new for this "
                "title-lsp. It is left as it is. Upgrade title-lsp.",
            )
        leave_wal(connection)
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA secure_delete = ON")
        if not _is_migrated(connection):
            retry_busy(connection, "BEGIN IMMEDIATE")
            with connection:
                if not _is_migrated(connection):  # Another process may have been first.
                    for statement in f"{_ADDED_TABLES};{_ADDED_COLUMNS}".split(";"):
                        connection.execute(statement)

    def _explain(self, error: Exception) -> Failure:
        if is_damage(error):
            return self._damaged()
        return Failure(
            "write_failed",
            f"Cannot use the ledger {self.path}: {error}. Check the disk's free space, the "
            "folder's permissions, and that no other program holds the file.",
        )

    def _damaged(self, how: str = "damaged") -> Failure:
        return Failure(
            "write_failed",
            f"The ledger {self.path} is {how}. It is left as it is. Restore it from a "
            "backup, or move it away to go on without the titles and pins that it holds.",
        )


def _is_migrated(connection: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM pragma_table_info('marks') WHERE name = 'last_title'"
    return connection.execute(query).fetchone() is not None
