"""Reads the database that Cursor's CLI keeps for one chat. Its blobs refer to each other by id."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.base.snapshot import Whole, no_session
from title_lsp.agents.cursor.dialog import is_delegated, message_entries
from title_lsp.agents.host.editor_storage import uri_path
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.parsing.entries import title_unless_prompt
from title_lsp.agents.parsing.protobuf import Message
from title_lsp.agents.source import SUBAGENT
from title_lsp.json_values import Record, as_object, text_in
from title_lsp.session import Summary
from title_lsp.times import read_milliseconds

# Fields of the root blob, which is a protocol buffer. An archive has its messages in the first.
_MESSAGES, _WORKSPACES, _ARCHIVES = 1, 9, 13


def read_store(path: Path) -> Whole:
    """Raises Gone or Busy."""
    with read_only(path) as connection:
        meta = _meta(connection)
        root = Message(_blob(connection, text_in(meta, "latestRootBlobId") or ""))
        compacted = [Message(_blob(connection, name.hex())) for name in root.values(_ARCHIVES)]
        # A blob is named by its content, and a compaction keeps the last few messages in both.
        names: list[bytes] = []
        for holder in (*compacted, root):
            earlier = set(names)
            names += [name for name in holder.values(_MESSAGES) if name not in earlier]
        entries = message_entries(as_object(_blob(connection, name.hex())) for name in names)
    described = read_json_file(path.with_name("meta.json"))
    if meta.get("subagentInfo") or described.get("isSubagent") or is_delegated(entries):
        return no_session(path, SUBAGENT)
    workspaces = map(uri_path, root.texts(_WORKSPACES))
    summary = Summary(
        path.parent.name,
        str(path),
        text_in(described, "cwd") or next(workspaces, None),
        created_at=read_milliseconds(meta.get("createdAt")),
        updated_at=read_milliseconds(described.get("updatedAtMs")),
        title=title_unless_prompt(meta.get("name"), entries)
        or title_unless_prompt(described.get("title"), entries),
    )
    return summary, entries


def _meta(connection: sqlite3.Connection) -> Record:
    for (value,) in connection.execute("SELECT value FROM meta WHERE key = '0'"):
        with suppress(ValueError, TypeError):
            value = bytes.fromhex(value)
        return as_object(value)
    return {}


def _blob(connection: sqlite3.Connection, name: str) -> bytes:
    query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?"
    row = name and connection.execute(query, [name]).fetchone()
    return (row and row[0]) or b""
