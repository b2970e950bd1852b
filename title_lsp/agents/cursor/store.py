"""Reads the database that Cursor's CLI keeps for one chat: blobs that name each other."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.base.snapshot import Whole, no_session
from title_lsp.agents.cursor.dialog import cursor_title, message_entries
from title_lsp.agents.host.editor_storage import uri_path
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.json_values import Record, as_object, text_in
from title_lsp.session import Summary
from title_lsp.times import read_milliseconds

# Fields of the root blob, which is a protocol buffer. An archive has its messages in the first.
_MESSAGES, _WORKSPACES, _ARCHIVES = 1, 9, 13
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def read_store(path: Path) -> Whole:
    """Raises Gone or Busy."""
    with read_only(path) as connection:
        meta = _meta(connection)
        root = _blob(connection, text_in(meta, "latestRootBlobId") or "")
        compacted = [_blob(connection, archive.hex()) for archive in _field(root, _ARCHIVES)]
        # A blob is named by its content, and a compaction keeps the last few messages in both.
        names: list[bytes] = []
        for holder in (*compacted, root):
            earlier = set(names)
            names += [name for name in _field(holder, _MESSAGES) if name not in earlier]
        entries = message_entries(as_object(_blob(connection, name.hex())) for name in names)
    described = read_json_file(path.with_name("meta.json"))
    if meta.get("subagentInfo") or described.get("isSubagent"):
        return no_session(path, "a subagent's run")
    workspaces = (uri_path(uri.decode(errors="replace")) for uri in _field(root, _WORKSPACES))
    summary = Summary(
        path.parent.name,
        str(path),
        text_in(described, "cwd") or next(workspaces, None),
        created_at=read_milliseconds(meta.get("createdAt")),
        updated_at=read_milliseconds(described.get("updatedAtMs")),
        title=cursor_title(meta.get("name")) or cursor_title(described.get("title")),
    )
    return summary, entries


def _meta(connection: sqlite3.Connection) -> Record:
    for (value,) in connection.execute("SELECT value FROM meta WHERE key = '0'"):
        with suppress(ValueError, TypeError):
            value = bytes.fromhex(value)
        return as_object(value)
    return {}


def _blob(connection: sqlite3.Connection, name: str) -> bytes:
    row = (
        name
        and connection.execute(
            "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", [name]
        ).fetchone()
    )
    return (row and row[0]) or b""


def _field(message: bytes, number: int) -> Iterator[bytes]:
    """The values of one repeated field, as far as the message can be read."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        if (kind := tag & 7) in _FIXED_SIZES:
            position += _FIXED_SIZES[kind]
        elif kind in (_VARINT, _DELIMITED):
            value, position = _varint(message, position)
            if kind == _DELIMITED:
                if tag >> 3 == number:
                    yield message[position : position + value]
                position += value
        else:
            return


def _varint(message: bytes, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    return 0, len(message)
