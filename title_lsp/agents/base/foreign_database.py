"""Opens another program's SQLite file, without disturbing that program."""

import os
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from title_lsp.agents.source import Busy, Gone
from title_lsp.system.files import database_uri, file_stamp

_BUSY_SECONDS = 0.05

# A process maps a file's shared memory once, so an open reader would make a writer read-only.
_locks: "dict[Path, threading.RLock]" = {}


def database_stamp(path: Path) -> object:
    return file_stamp(path), file_stamp(f"{path}-wal")


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}


@contextmanager
def read_only(path: Path, tables: Collection[str] | None = None) -> Iterator[sqlite3.Connection]:
    """One snapshot, with no lock that a writer waits for.

    Name the `tables` if others hold secrets. Those then cannot be read, and the file is never
    copied. Raises Gone, or Busy if the file is locked, damaged or has an unknown schema.
    """
    log = Path(f"{path}-wal")
    with _using(path), ExitStack() as stack:
        before, logged = os.stat(path).st_mtime_ns, log.exists()
        shared = logged and Path(f"{path}-shm").exists()
        # Even a read-only connection would create the missing files, and leave them there.
        if not logged:
            _check_unchanged(path, before)
            uri = f"{database_uri(path)}?immutable=1"
        elif shared:
            uri = f"{database_uri(path)}?mode=ro&readonly_shm=1"
        else:
            readable = path if tables else stack.enter_context(_copied(path, log))
            uri = f"{database_uri(readable)}?mode=ro"
        connection = stack.enter_context(_connected(uri, _BUSY_SECONDS, tables))
        connection.execute("BEGIN")
        yield connection
        if not shared:
            _check_unchanged(path, before)


@contextmanager
def updating(path: Path, tables: Collection[str], timeout: float) -> Iterator[sqlite3.Connection]:
    """One transaction. The program's own writes wait for it, so keep it short."""
    with _using(path), _connected(f"{database_uri(path)}?mode=rw", timeout, tables) as writer:
        if writer.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            # This avoids an fsync or a checkpoint while we hold the lock.
            writer.execute("PRAGMA synchronous = NORMAL")
            writer.execute("PRAGMA wal_autocheckpoint = 0")
        writer.execute("BEGIN IMMEDIATE")
        yield writer
        writer.execute("COMMIT")


@contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        os.stat(path)
        with _locks.setdefault(path, threading.RLock()):
            yield
    except (sqlite3.Error, OSError) as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not os.path.lexists(path):
            raise Gone from error
        raise Busy(f"Cannot read {path}: {error}.") from error


def _connected(
    uri: str, timeout: float, tables: Collection[str] | None
) -> closing[sqlite3.Connection]:
    def authorize(action: int, table: str | None, *_: str | None) -> int:
        refused = action == sqlite3.SQLITE_READ and table not in allowed
        return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK

    connection = sqlite3.connect(uri, uri=True, timeout=timeout, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="replace")
    if tables:
        allowed = {"sqlite_master", *tables}
        connection.set_authorizer(authorize)
    return closing(connection)


def _check_unchanged(path: Path, modified: int) -> None:
    """Used instead of a lock. SQLite sets a journal's first byte before it writes the file."""
    committing = False
    with suppress(FileNotFoundError), open(f"{path}-journal", "rb") as journal:
        committing = any(journal.read(1))
    if committing or os.stat(path).st_mtime_ns != modified:
        raise Busy(f"{path} changed while it was read.")


@contextmanager
def _copied(path: Path, log: Path) -> Iterator[Path]:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        for file in (path, log):
            shutil.copyfile(file, Path(folder, file.name))
        yield Path(folder, path.name)
