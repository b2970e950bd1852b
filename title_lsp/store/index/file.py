"""The index's file, and the one place where damage to it is handled."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from title_lsp.errors import Failure
from title_lsp.store.index import SCHEMA_VERSION, index_path
from title_lsp.store.locks import holding
from title_lsp.store.sqlite import PATIENCE, Database, create, empty_log, is_damage
from title_lsp.system.folders import make_private_folder, open_private

T = TypeVar("T")

# Every other writer waits for a rewrite.
LARGEST_REWRITTEN = 400 * 1024 * 1024
_LETTING_GO_SECONDS = 0.5
# Emptying the log waits for the disk, so a scan lets it grow to 64 MB. Any later start reads it.
_LOG_PAGES = 4096
_LONGEST_IDLE_LOG = 4 * 1024 * 1024


class IndexFile(Database):
    def __init__(self, cache: Path, schema: str) -> None:
        super().__init__(index_path(cache))
        self._schema = schema
        self._lock_file = self.path.with_suffix(".lock")
        if os.name == "nt":
            threading.Thread(target=_let_go, args=(weakref.ref(self),), daemon=True).start()

    def run(self, work: Callable[[sqlite3.Connection], T], *, write: bool = False) -> T:
        """Do `work` in a transaction. A damaged index is removed, and `work` gets an empty one.

        That one has a new generation, by which whoever scans knows to scan again.
        """
        identity = None
        with suppress(OSError):
            identity = self.identity()
        try:
            with self.transaction(write=write) as connection:
                return work(connection)
        except Failure as failure:
            cause = failure.__cause__
            if is_damage(cause) or str(cause).startswith("no such table"):
                self._discard(identity)
            elif not self._was_replaced(identity):
                raise
        with self.transaction(write=write) as connection:
            return work(connection)

    def rewrite(self) -> None:
        """Drop the old copies of rows that SQLite leaves in its pages' gaps and in its log."""
        # A full disk must not stop the indexing.
        with suppress(Failure), self._connection() as connection:
            if self.path.stat().st_size <= LARGEST_REWRITTEN:
                connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def shorten_log(self) -> None:
        """For when there is nothing to index."""
        with suppress(Failure, OSError):
            if os.path.getsize(f"{self.path}-wal") > _LONGEST_IDLE_LOG:
                with self._connection() as connection:
                    # This does the slow part, and holds up no writer.
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                    empty_log(connection, 0)

    def _was_replaced(self, identity: object) -> bool:
        with suppress(OSError):
            return self.identity() != identity
        return False

    def _discard(self, identity: object) -> None:
        try:
            if os.name == "nt":
                self._remove_once_closed(identity)
            elif not self._was_replaced(identity):
                self.path.unlink(missing_ok=True)
        except OSError as error:
            raise Failure(
                "write_failed",
                f"The index {self.path} is damaged, and cannot be removed: {error.strerror}. "
                "Delete its folder, which loses nothing.",
            ) from error

    def _remove_once_closed(self, identity: object) -> None:
        """Windows removes no file that is open. Others close it once they find it empty."""
        with holding(self._lock_file):
            if self._was_replaced(identity):
                return
            deadline = time.monotonic() + 2 * PATIENCE
            while time.monotonic() < deadline:
                with suppress(PermissionError):
                    self.path.unlink(missing_ok=True)
                    return
                os.truncate(self.path, 0)
                time.sleep(_LETTING_GO_SECONDS / 10)
                self.close()
            self.path.unlink(missing_ok=True)

    def _begin_file(self) -> None:
        make_private_folder(self.path.parent)
        if self._logs() or os.name == "nt":
            with holding(self._lock_file):
                logs = self._logs()
                for log in [] if self.identity() else logs:
                    log.unlink(missing_ok=True)
        with suppress(FileExistsError):
            open(self.path, "xb", opener=open_private).close()

    def _prepare(self, connection: sqlite3.Connection) -> None:
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
        if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
            connection.execute("PRAGMA page_size = 16384")
            create(connection, self._schema, SCHEMA_VERSION)

    def _explain(self, error: Exception) -> Failure:
        return Failure(
            "write_failed",
            f"Cannot use the index {self.path}: {error}. Check the disk's free space and the "
            "folder's permissions. The folder can be deleted with nothing lost.",
        )


def _let_go(reference: "weakref.ref[IndexFile]") -> None:
    """An idle server must not keep another process from removing a damaged index."""
    while index := reference():
        with suppress(OSError, sqlite3.Error):
            if not index.identity():
                index.close()
        del index
        time.sleep(_LETTING_GO_SECONDS)
