"""An SQLite file that threads and processes share, and that may be replaced while open."""

import os
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from title_lsp.errors import Failure
from title_lsp.system.files import database_uri, file_stamp

TIMEOUT = 5.0

_Identity = tuple[int, int]


def is_damage(error: BaseException | None) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Database(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[tuple[sqlite3.Connection, _Identity | None]] = []
        self._memory: _MemoryCopy | None = None

    @abstractmethod
    def _begin_file(self) -> None:
        """The file is missing or empty. Create one that can be opened, or raise."""

    @abstractmethod
    def _prepare(self, connection: sqlite3.Connection) -> None:
        """Check the file of a new connection, and create or migrate its tables."""

    @abstractmethod
    def _explain(self, error: Exception) -> Failure: ...

    @property
    def in_memory(self) -> bool:
        return self._memory is not None

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection:
            if write:
                retry_busy(connection, "BEGIN IMMEDIATE", self._write_timeout())
            else:
                connection.execute("BEGIN")
            with connection:
                yield connection

    def use_memory(self, *, cache: bool, empty: bool = False) -> None:
        """For a folder that cannot be written: work on a copy of the file in memory.

        A `cache` takes writes, and starts empty if the file is unreadable. Otherwise writes fail,
        and calling this again picks up what other processes have written to the file.
        """
        if empty or not (self._memory and (cache or self._memory.stamp == _stamp(self.path))):
            self._memory = _MemoryCopy(None if empty else self.path, cache=cache)

    def close(self) -> None:
        """Close the connections that are not in use. Any later use opens another."""
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def identity(self) -> _Identity | None:
        """None for a file that is missing or empty."""
        try:
            status = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return (status.st_dev, status.st_ino) if status.st_size else None

    def _write_timeout(self) -> float:
        return TIMEOUT

    def _logs(self) -> list[Path]:
        """SQLite's side files. Those of a removed file would corrupt the next one."""
        paths = (Path(f"{self.path}-{part}") for part in ("wal", "shm", "journal"))
        return [path for path in paths if path.exists()]

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if memory := self._memory:
                with closing(memory.connect()) as connection:
                    self._prepare(connection)
                    connection.execute(f"PRAGMA query_only = {not memory.cache}")
                    yield connection
                return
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


class _MemoryCopy:
    def __init__(self, path: Path | None, *, cache: bool) -> None:
        self.cache, self.stamp = cache, path and _stamp(path)
        self._error: sqlite3.Error | None = None
        self._start_empty()
        # A database in WAL mode cannot be opened read-only without its side files.
        has_log = any(os.path.exists(f"{path}-{part}") for part in ("wal", "journal"))
        options = "mode=ro" if has_log else "immutable=1"
        try:
            if path and file_stamp(path):
                with closing(_open(f"{database_uri(path)}?{options}")) as source:
                    source.execute("VACUUM INTO ?", (self._uri,))
        except sqlite3.Error as error:
            self._error = error
            self._start_empty()

    def _start_empty(self) -> None:
        self._uri = f"file:/{os.urandom(8).hex()}?vfs=memdb"
        # A database in memory lasts only while it has a connection.
        self._keep_alive = _open(self._uri)

    def connect(self) -> sqlite3.Connection:
        if self._error and not self.cache:
            raise self._error
        return _open(self._uri)


def _stamp(path: Path) -> object:
    return file_stamp(path), file_stamp(f"{path}-wal")


def connect(path: Path) -> sqlite3.Connection:
    # With `rw`, a file that was just removed is not created again with the wrong permissions.
    return _open(f"{database_uri(path)}?mode=rw")


def _open(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(
        uri, uri=True, timeout=TIMEOUT, isolation_level=None, check_same_thread=False
    )


def create(connection: sqlite3.Connection, schema: str, version: int) -> None:
    retry_busy(connection, "BEGIN IMMEDIATE")
    with connection:
        if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
            for statement in schema.split(";"):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {version}")


def leave_wal(connection: sqlite3.Connection) -> None:
    """Use a rollback journal: WAL needs shared memory, which two machines do not have.

    This fails while an older title-lsp has the file open, and the next connection tries again.
    """
    with suppress(sqlite3.OperationalError):
        retry_busy(connection, "PRAGMA journal_mode = DELETE", 0)


def retry_busy(connection: sqlite3.Connection, statement: str, timeout: float = TIMEOUT) -> None:
    """Poll for a lock. SQLite's own waits grow, and miss a busy writer's short gaps."""
    deadline = time.monotonic() + timeout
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
        connection.execute(f"PRAGMA busy_timeout = {TIMEOUT * 1000:.0f}")


def empty_log(connection: sqlite3.Connection, milliseconds: int) -> bool:
    """Checkpoint and truncate the WAL. Returns False if other connections used it for too long."""
    connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.OperationalError:
        return False
    finally:
        connection.execute(f"PRAGMA busy_timeout = {TIMEOUT * 1000:.0f}")
