"""The queries on opencode's two sets of tables, whose results look alike."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from title_lsp.agents.base.database import Version
from title_lsp.agents.parsing.transcript import parse_records
from title_lsp.json_values import Record, text_in

FIRST, SECOND = "session", "session_v2"
_MESSAGES = {FIRST: "message", SECOND: "session_message"}
_PARTS = {FIRST: "part", SECOND: "session_part"}
_ORDER = {FIRST: ("time_created", "id"), SECOND: ("seq",)}
TABLES = frozenset([FIRST, SECOND, *_MESSAGES.values(), *_PARTS.values(), "event_sequence"])
"""The same file has the user's credentials, so no other table may be read."""

# `opencode run` can put no question to the user in 1.x, and names no agent in 2.x.
_HEADLESS = {
    FIRST: """instr(s.permission, '"permission":"question","pattern":"*","action":"deny"')
        OR instr(s.permission, '"permission":"question","action":"deny"')""",
    SECOND: "s.agent IS NULL",
}


class SessionRow(NamedTuple):
    table: str
    id: str
    parent_id: str | None
    directory: str | None
    title: str | None
    created: int
    updated: int
    archived: int | None
    revert: bytes | None
    headless: bool
    last_created: int
    last_updated: int
    """With the one before: the times of the last message, or 0."""
    progress: str
    """Changes with the messages."""

    @property
    def version(self) -> Version:
        fields = zlib.crc32(ascii(self[:-1]).encode())
        return Version(f"{fields} {self.progress}", max(self.updated, self.last_updated) / 1000)


class MessageRow(NamedTuple):
    id: str
    kind: str | None
    created: int
    data: Record
    parts: list[Record]


def sessions(connection: sqlite3.Connection, only: str | None) -> dict[str, SessionRow]:
    """By id. 2.x copies the sessions of 1.x, which may go on, so the one used last counts."""
    present = _tables_in(connection)
    if present and not present & {FIRST, SECOND}:
        raise sqlite3.OperationalError("it has no table of sessions that title-lsp knows")
    found = {row.id: row for row in _rows(connection, FIRST, present, only)}
    for row in _rows(connection, SECOND, present, only):
        if not (original := found.get(row.id)):
            found[row.id] = row
        elif original.last_created <= row.last_updated:
            found[row.id] = row._replace(headless=original.headless)
    return found


def _tables_in(connection: sqlite3.Connection) -> set[str]:
    rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in rows}


def _rows(
    connection: sqlite3.Connection, table: str, present: set[str], only: str | None
) -> Iterator[SessionRow]:
    if table not in present:
        return
    messages, parts = _MESSAGES[table], _PARTS[table]
    last_first = ", ".join(f"{column} DESC" for column in _ORDER[table])
    # The events count every change. Earlier versions have none, and change the last message.
    signs = [f"count(*) FROM {messages} WHERE session_id = s.id"]
    if "event_sequence" in present:
        signs.append("seq FROM event_sequence WHERE aggregate_id = s.id")
    if parts in present:
        signs.append(f"total(time_updated) FROM {parts} WHERE message_id = last.id")
    query = f"""
        SELECT CAST(s.id AS TEXT), s.parent_id, CAST(s.directory AS TEXT), s.title,
            s.time_created + 0, s.time_updated + 0, s.time_archived, CAST(s.revert AS BLOB),
            {_HEADLESS[table]}, ifnull(last.time_created + 0, 0), ifnull(last.time_updated + 0, 0),
            {" || ' ' || ".join(f"ifnull((SELECT {sign}), '')" for sign in signs)}
        FROM {table} AS s LEFT JOIN {messages} AS last ON last.rowid = (
            SELECT rowid FROM {messages} WHERE session_id = s.id ORDER BY {last_first} LIMIT 1
        )
        WHERE {"s.id IS NOT NULL" if only is None else "s.id = :only"}
    """
    for values in connection.execute(query, {"only": only}):
        yield SessionRow(table, *values)


def messages(connection: sqlite3.Connection, session: SessionRow) -> Iterator[MessageRow]:
    table, first = session.table, session.table == FIRST
    parts: dict[str, list[Record]] = defaultdict(list)
    if _PARTS[table] in _tables_in(connection):
        name, order = ("id", "id") if first else ("type", "ordinal")
        query = f"""SELECT message_id, {order}, {name}, CAST(data AS BLOB)
            FROM {_PARTS[table]} WHERE session_id = ?"""
        # Sorted here, or SQLite would sort all the tools' output in a temporary file.
        for message_id, _, value, data in sorted(connection.execute(query, (session.id,))):
            parts[message_id].append({name: value, **record_in(data)})
    query = f"""SELECT id, {"NULL" if first else "type"}, time_created, CAST(data AS BLOB)
        FROM {_MESSAGES[table]} WHERE session_id = ? ORDER BY {", ".join(_ORDER[table])}"""
    for message_id, kind, created, text in connection.execute(query, (session.id,)):
        data = record_in(text)
        inline = content if isinstance(content := data.get("content"), list) else []
        own = parts.get(message_id) or [part for part in inline if isinstance(part, dict)]
        yield MessageRow(message_id, kind or text_in(data, "role"), created, data, own)


def record_in(data: bytes | None) -> Record:
    return next(iter(parse_records(data or b"")), {})
