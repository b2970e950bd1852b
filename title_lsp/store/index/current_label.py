"""Reads one label for a status line, without importing the rest of the store."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from title_lsp.store.index import index_path
from title_lsp.system.files import database_uri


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
