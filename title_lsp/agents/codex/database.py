"""Reads Codex's SQLite database, without writing to it or adding a file beside it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

_BUSY_SECONDS = 0.05


class Thread(NamedTuple):
    id: str
    cwd: str
    name: str | None
    legacy: bool
    """A legacy thread with no name here may have one in the session index."""


def read_threads(path: Path) -> list[Thread] | None:
    """None if the database is locked, damaged or of a shape that is not known."""
    log, shared_memory, journal = (Path(f"{path}-{part}") for part in ("wal", "shm", "journal"))
    try:
        if not path.is_file():
            return None
        if (os.path.exists(shared_memory) and os.path.exists(log)) or os.path.exists(journal):
            return _query(path, "mode=ro&readonly_shm=1")
        # Even a read-only connection would create the missing files, and leave them there.
        before = os.stat(path).st_mtime_ns
        threads = _query_copy(path, log) if os.path.exists(log) else _query(path, "immutable=1")
        return threads if os.stat(path).st_mtime_ns == before else None
    except (sqlite3.Error, OSError):
        return None


def _query_copy(path: Path, log: Path) -> list[Thread] | None:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        for file in (path, log):
            shutil.copyfile(file, Path(folder, file.name))
        return _query(Path(folder, path.name), "mode=ro")


def _query(path: Path, options: str) -> list[Thread] | None:
    uri = f"{path.as_uri()}?{options}"
    with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        columns = {row[1] for row in connection.execute("PRAGMA table_info(threads)")}
        # A legacy thread keeps its name in `title`, which is the first prompt until then.
        renamed = "NULL"
        if {"title", "first_user_message"} <= columns:
            renamed = """CASE WHEN first_user_message != ''
                THEN nullif(trim(title), trim(first_user_message)) END"""
        if {"name", "history_mode"} <= columns:
            legacy = "history_mode = 'legacy'"
            name = f"CASE WHEN {legacy} THEN {renamed} ELSE name END"
        elif "name" in columns:
            legacy, name = "0", "name"
        elif renamed != "NULL" and "history_mode" not in columns:
            legacy, name = "1", renamed
        else:
            return None
        cwd = "cwd" if "cwd" in columns else "''"
        rows = connection.execute(f"SELECT id, {cwd}, {name}, {legacy} FROM threads")
        return [
            Thread(str(id_), str(folder), text if isinstance(text, str) else None, bool(is_legacy))
            for id_, folder, text, is_legacy in rows
        ]
