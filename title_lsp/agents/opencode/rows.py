"""Queries that give the same rows for the tables of opencode 1 and 2."""

import sqlite3
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from title_lsp.agents.base.database import Version
from title_lsp.agents.base.document import decode_json
from title_lsp.agents.base.foreign_database import table_names
from title_lsp.json_values import Record, as_object, objects, text_in

FIRST, SECOND = "session", "session_v2"
_MESSAGES = {FIRST: "message", SECOND: "session_message"}
_PARTS = {FIRST: "part", SECOND: "session_part"}
_ORDER = {FIRST: ("time_created", "id"), SECOND: ("seq",)}
TABLES = frozenset([FIRST, SECOND, *_MESSAGES.values(), *_PARTS.values(), "event_sequence"])
"""The same file has the user's credentials, so no other table may be read."""

# `opencode run` denies the question tool in 1.x, and leaves `agent` empty in 2.x.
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
    """This and `last_created` are the times of the last message, or 0."""
    progress: str
    """Changes with the messages."""

    @property
    def version(self) -> Version:
        fields = zlib.crc32(ascii(self[:-1]).encode())
        return Version(f"{fields} {self.progress}", max(self.updated, self.last_updated) / 1000)


class MessageRow(NamedTuple):
    id: str
    kind: str | None
    created: object
    data: Record
    parts: list[Record]


def sessions(connection: sqlite3.Connection, only: str | None) -> dict[str, SessionRow]:
    """By id. A session that 2.x copied from 1.x is read from the version that used it last."""
    present = table_names(connection)
    if present and not present & {FIRST, SECOND}:
        raise sqlite3.OperationalError("its tables are not ones that title-lsp knows")
    found = {row.id: row for row in _rows(connection, FIRST, present, only)}
    for row in _rows(connection, SECOND, present, only):
        if not (original := found.get(row.id)):
            found[row.id] = row
        elif original.last_created <= row.last_updated:
            found[row.id] = row._replace(headless=original.headless)
    return found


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
    """One at a time, because their tools' output and images can add up to gigabytes."""
    table, first = session.table, session.table == FIRST
    has_parts = _PARTS[table] in table_names(connection)
    name, order = ("id", "id") if first else ("type", "ordinal")
    parts = f"SELECT {name}, CAST(data AS BLOB) FROM {_PARTS[table]} WHERE message_id = ?"
    query = f"""SELECT id, {"NULL" if first else "type"}, time_created, CAST(data AS BLOB)
        FROM {_MESSAGES[table]} WHERE session_id = ? ORDER BY {", ".join(_ORDER[table])}"""
    for message_id, kind, created, text in connection.execute(query, (session.id,)):
        data = _record(text)
        stored = connection.execute(f"{parts} ORDER BY {order}", (message_id,)) if has_parts else ()
        own = [{name: key, **_record(part)} for key, part in stored] or objects(data.get("content"))
        yield MessageRow(message_id, kind or text_in(data, "role"), created, data, own)


def forked_from(connection: sqlite3.Connection, session: SessionRow) -> str | None:
    """1.x does not record a fork's parent, but the copied messages keep their times."""
    table, messages = session.table, _MESSAGES[session.table]
    query = f"""SELECT s.id FROM (
            SELECT max(time_created) AS time FROM {messages}
            WHERE session_id = :id AND time_created < :created
        ) AS copied CROSS JOIN {table} AS s CROSS JOIN {messages} AS m
        WHERE s.time_created <= copied.time AND m.session_id = s.id AND m.time_created = copied.time
            AND copied.time IS NOT NULL AND s.parent_id IS NULL"""
    found = connection.execute(query, session._asdict()).fetchone()
    return str(found[0]) if found else None


def _record(data: bytes | None) -> Record:
    return as_object(decode_json(data or b""))
