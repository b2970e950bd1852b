"""The index's file, and the one place where damage to it is handled."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from title_lsp.errors import Failure
from title_lsp.store.index import SCHEMA_VERSION, index_path
from title_lsp.store.locks import holding
from title_lsp.store.sqlite import (
    TIMEOUT,
    Database,
    create,
    empty_log,
    is_damage,
    leave_wal,
    retry_busy,
)
from title_lsp.system.files import file_stamp
from title_lsp.system.folders import is_on_network, make_private_folder, open_private

T = TypeVar("T")

_VACUUM_BYTES_PER_SECOND = 25 * 1024 * 1024
_CLOSE_CHECK_SECONDS = 0.5
# A checkpoint waits for the disk, so a scan lets the WAL grow to 64 MB and empties it afterwards.
_LOG_PAGES = 4096
_CHECKPOINT_MILLISECONDS = 2000
_MAX_IDLE_LOG = 4 * 1024 * 1024


class IndexFile(Database):
    def __init__(self, cache: Path, schema: str) -> None:
        super().__init__(index_path(cache))
        self._schema = schema
        self._lock_file = self.path.with_suffix(".lock")
        if os.name == "nt":
            threading.Thread(
                target=_close_when_discarded, args=(weakref.ref(self),), daemon=True
            ).start()

    def run(self, work: Callable[[sqlite3.Connection], T], *, write: bool = False) -> T:
        """Do `work` in a transaction. A damaged index is removed, and `work` gets an empty one.

        The empty one has a new generation, which tells scanners to scan again.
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

    def rewrite(self) -> bool:
        """Drop the old copies of rows that SQLite leaves in the gaps of pages and in the WAL.

        Returns False if that has to be tried again, as on a full disk.
        """
        with suppress(Failure), self._connection() as connection:
            connection.execute("VACUUM")
            return empty_log(connection, _CHECKPOINT_MILLISECONDS)
        return False

    def shorten_log(self) -> None:
        """Empty a large WAL. Call this when there is nothing to index."""
        with suppress(Failure, OSError):
            if os.path.getsize(f"{self.path}-wal") > _MAX_IDLE_LOG:
                with self._connection() as connection:
                    # A passive checkpoint does the slow part without blocking writers.
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                    empty_log(connection, 0)

    def remove_older_versions(self) -> None:
        """Nothing updates them, so they would keep the text of deleted sessions."""
        with suppress(OSError):
            for path in self.path.parent.glob("index-v*"):
                version = path.name.removeprefix("index-v").partition(".")[0]
                if version.isdecimal() and int(version) < SCHEMA_VERSION:
                    path.unlink()

    @cached_property
    def _on_network(self) -> bool:
        return is_on_network(self.path.parent)

    def _write_timeout(self) -> float:
        """Another process may be vacuuming the file."""
        stamp = file_stamp(self.path)
        return TIMEOUT + (stamp.size if stamp else 0) / _VACUUM_BYTES_PER_SECOND

    def _was_replaced(self, identity: object) -> bool:
        with suppress(OSError):
            return self.identity() != identity
        return False

    def _discard(self, identity: object) -> None:
        try:
            if self.in_memory:
                self.use_memory(cache=True, empty=True)
            elif os.name == "nt":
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
        """Windows cannot remove an open file. Truncating it tells other processes to close it."""
        with holding(self._lock_file):
            if self._was_replaced(identity):
                return
            deadline = time.monotonic() + 2 * TIMEOUT
            while time.monotonic() < deadline:
                with suppress(PermissionError):
                    self.path.unlink(missing_ok=True)
                    return
                os.truncate(self.path, 0)
                time.sleep(_CLOSE_CHECK_SECONDS / 10)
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
        if self.in_memory:
            connection.execute("PRAGMA temp_store = MEMORY")
        if self._on_network:
            connection.execute("PRAGMA synchronous = FULL")
            leave_wal(connection)
        if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
            connection.execute("PRAGMA page_size = 16384")
            if not self._on_network:
                retry_busy(connection, "PRAGMA journal_mode = WAL")
            create(connection, self._schema, SCHEMA_VERSION)

    def _explain(self, error: Exception) -> Failure:
        return Failure(
            "write_failed",
            f"Cannot use the index {self.path}: {error}. Check the disk's free space and the "
            "folder's permissions. The folder can be deleted with nothing lost.",
        )


def _close_when_discarded(reference: "weakref.ref[IndexFile]") -> None:
    """An idle server must not keep another process from removing a damaged index."""
    while index := reference():
        with suppress(OSError, sqlite3.Error):
            if not index.identity():
                index.close()
        del index
        time.sleep(_CLOSE_CHECK_SECONDS)
