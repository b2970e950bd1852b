"""The ledger's file: made whole or not at all, never overwritten, and complete by itself."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from title_lsp.errors import Failure
from title_lsp.store.locks import holding
from title_lsp.store.sqlite import Database, connect, create, empty_log, insist, is_damage
from title_lsp.system.files import file_stamp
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
# A ledger that lacks these gets them when it is opened. Version 0.1 passes over them.
_ADDITIONS = """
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
# Version 0.1 makes an empty file first, and fills it a moment later.
_FILLING_SECONDS = 0.5
_CHECKPOINT_MILLISECONDS = 200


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
        # So that a copy of the file alone is a backup. The write is durable either way.
        with suppress(Failure), self._connection() as connection:
            empty_log(connection, _CHECKPOINT_MILLISECONDS)

    def _begin_file(self) -> None:
        if os.path.lexists(self.path):
            self._wait_until_filled()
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
                create(connection, f"{_SCHEMA};{_ADDITIONS}", FORMAT_VERSION)
            draft.replace(self.path)

    def _wait_until_filled(self) -> None:
        age = time.time() - os.stat(self.path).st_mtime
        time.sleep(min(max(_FILLING_SECONDS - age, 0), _FILLING_SECONDS))

    def _prepare(self, connection: sqlite3.Connection) -> None:
        if not _version(connection):
            self._wait_until_filled()
        if not (version := _version(connection)):
            raise self._damaged()
        if version > FORMAT_VERSION:
            raise Failure(
                "write_failed",
                f"The ledger {self.path} is in format {version}, which is too new for this "
                "title-lsp. It is left as it is. Upgrade title-lsp.",
            )
        connection.execute("PRAGMA synchronous = FULL")
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchone():
            insist(connection, "BEGIN IMMEDIATE")
            with connection:
                for statement in _ADDITIONS.split(";"):
                    connection.execute(statement)
        if (log := file_stamp(f"{self.path}-wal")) and log.size:
            empty_log(connection, _CHECKPOINT_MILLISECONDS)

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


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
