"""Reads the threads in Codex's SQLite database."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.source import Busy, Gone


class Thread(NamedTuple):
    id: str
    cwd: str
    name: str | None
    legacy: bool
    """A legacy thread with no name here may have one in the session index."""


def read_threads(path: Path) -> list[Thread] | None:
    """None if the database is locked, damaged or has an unknown schema."""
    try:
        with read_only(path) as connection:
            return _threads(connection)
    except (Gone, Busy):
        return None


def _threads(connection: sqlite3.Connection) -> list[Thread] | None:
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
