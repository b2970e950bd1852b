"""Reads another program's SQLite file, without writing to it or adding a file beside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from title_lsp.agents.source import Busy, Gone
from title_lsp.files import file_stamp

_BUSY_SECONDS = 0.05


def database_stamp(path: Path) -> object:
    return file_stamp(path), file_stamp(f"{path}-wal")


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot. Raises Gone, or Busy if the file is locked, damaged or of another shape."""
    log, shared_memory, journal = (Path(f"{path}-{part}") for part in ("wal", "shm", "journal"))
    try:
        before = os.stat(path).st_mtime_ns
        shared = (shared_memory.exists() and log.exists()) or journal.exists()
        with ExitStack() as stack:
            # Even a read-only connection would create the missing files, and leave them there.
            if shared:
                uri = f"{path.as_uri()}?mode=ro&readonly_shm=1"
            elif log.exists():
                uri = f"{stack.enter_context(_copied(path, log)).as_uri()}?mode=ro"
            else:
                uri = f"{path.as_uri()}?immutable=1"
            connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
            stack.enter_context(closing(connection))
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            yield connection
        if not shared and os.stat(path).st_mtime_ns != before:
            raise Busy(f"{path} changed while it was read.")
    except (sqlite3.Error, OSError) as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not os.path.lexists(path):
            raise Gone from error
        raise Busy(f"Cannot read {path}: {error}.") from error


@contextmanager
def _copied(path: Path, log: Path) -> Iterator[Path]:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        for file in (path, log):
            shutil.copyfile(file, Path(folder, file.name))
        yield Path(folder, path.name)
