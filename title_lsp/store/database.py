"""An SQLite file that threads and processes share, and that may be replaced while open."""

import os
import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from title_lsp.errors import Failure
from title_lsp.folders import make_private_folder, open_private

PATIENCE = 5.0


def is_damage(error: Exception) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Database(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    @abstractmethod
    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Check a new connection's file, and call `_create` if it is empty."""

    @abstractmethod
    def _explain(self, error: Exception) -> Failure: ...

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._connection()
            if write:
                _insist(connection, "BEGIN IMMEDIATE")
            else:
                connection.execute("BEGIN")
            with connection:
                yield connection
        except (sqlite3.Error, OSError) as error:
            failure = self._explain(error)
            self._local.__dict__.clear()
            raise failure from error

    def _connection(self) -> sqlite3.Connection:
        identity = self._identity()
        if identity is None or identity != getattr(self._local, "identity", None):
            self._local.__dict__.clear()
            if identity is None:
                make_private_folder(self.path.parent)
                with suppress(FileExistsError):
                    open(self.path, "xb", opener=open_private).close()
                identity = self._identity()
            connection = sqlite3.connect(self.path, timeout=PATIENCE, isolation_level=None)
            self._prepare(connection)
            self._local.connection, self._local.identity = connection, identity
        current: sqlite3.Connection = self._local.connection
        return current

    def _identity(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        return status.st_dev, status.st_ino

    @staticmethod
    def _create(connection: sqlite3.Connection, schema: str, version: int) -> None:
        _insist(connection, "PRAGMA journal_mode = WAL")
        _insist(connection, "BEGIN IMMEDIATE")
        with connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
                for statement in schema.split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version}")


def _insist(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for a lock in short steps. SQLite's own waits grow, and miss a busy writer's gaps."""
    deadline = time.monotonic() + PATIENCE
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(0.001)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
