"""One look at the index for a status line, which cannot wait for the rest of the store to load."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from title_lsp.system.files import database_uri

SCHEMA_VERSION = 2


def index_path(cache: Path) -> Path:
    return cache / f"index-v{SCHEMA_VERSION}.db"


def indexed_label(cache: Path, agent: str, session_id: str) -> tuple[str, str, str] | None:
    """The label, file and stamp of a session that has one copy."""
    query = """SELECT coalesce(title, label), path, stamp FROM sessions
        WHERE session_id = ? AND agent = ?"""
    uri = f"{database_uri(index_path(cache))}?mode=rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
        rows: list[tuple[str, str, str]] = connection.execute(query, (session_id, agent)).fetchall()
        if len(rows) == 1 and rows[0][0]:
            return rows[0]
    return None
