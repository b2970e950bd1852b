"""An SQLite file that threads and processes share, and that may be replaced while open."""

import os
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from title_lsp.errors import Failure
from title_lsp.system.files import database_uri

PATIENCE = 5.0

_Identity = tuple[int, int]


def is_damage(error: BaseException | None) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Database(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[tuple[sqlite3.Connection, _Identity | None]] = []

    @abstractmethod
    def _begin_file(self) -> None:
        """The file is missing or empty. Leave one that can be opened, or raise."""

    @abstractmethod
    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Check a new connection's file."""

    @abstractmethod
    def _explain(self, error: Exception) -> Failure: ...

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection:
            if write:
                insist(connection, "BEGIN IMMEDIATE")
            else:
                connection.execute("BEGIN")
            with connection:
                yield connection

    def close(self) -> None:
        """Close the connections that are not in use. Any later use opens another."""
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def identity(self) -> _Identity | None:
        """None for a file that is missing or empty."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            return None
        return (status.st_dev, status.st_ino) if status.st_size else None

    def _logs(self) -> list[Path]:
        """SQLite's files beside ours. Those of a removed file would spoil the next one."""
        return [log for part in ("wal", "shm") if (log := Path(f"{self.path}-{part}")).exists()]

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection, identity = self._take()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            self._idle.append((connection, identity))
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self._explain(error) from error

    def _take(self) -> tuple[sqlite3.Connection, _Identity | None]:
        identity = self.identity()
        with suppress(IndexError):
            connection, opened = self._idle.pop()
            if identity and opened == identity:
                return connection, identity
            connection.close()
            self.close()
        if identity is None:
            self._begin_file()
        status = os.stat(self.path)
        connection = connect(self.path)
        try:
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        return connection, (status.st_dev, status.st_ino)


def connect(path: Path) -> sqlite3.Connection:
    # With `rw`, a file that was just removed is not made again with the wrong permissions.
    return sqlite3.connect(
        f"{database_uri(path)}?mode=rw",
        uri=True,
        timeout=PATIENCE,
        isolation_level=None,
        check_same_thread=False,
    )


def create(connection: sqlite3.Connection, schema: str, version: int) -> None:
    insist(connection, "PRAGMA journal_mode = WAL")
    insist(connection, "BEGIN IMMEDIATE")
    with connection:
        if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
            for statement in schema.split(";"):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {version}")


def insist(connection: sqlite3.Connection, statement: str) -> None:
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


def empty_log(connection: sqlite3.Connection, milliseconds: int) -> None:
    """Move SQLite's log into the file, unless other connections use it for longer than this."""
    connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
