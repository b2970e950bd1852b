"""Text that left a session, held until a purge has checked the session's titles for it."""

import sqlite3
from typing import NamedTuple

from title_lsp.session import Key
from title_lsp.store.index.text.ids import SESSION_SHIFT, Field, field_of
from title_lsp.store.index.text.lookup import Lookup
from title_lsp.store.index.text.passages import mark_residue
from title_lsp.store.index.text.words import Phrase


class Removal(NamedTuple):
    id: int
    key: Key
    text: str
    is_edit: bool
    """The last message is still there, which it is not after a rewind, a retry or a half sync."""


def record(connection: sqlite3.Connection, number: int, text: str) -> None:
    """Call this before the session's events are replaced."""
    query = "INSERT INTO removals SELECT ?1, max(time), ?2 FROM events WHERE number = ?1"
    connection.execute(query, (number, text))


def pending(connection: sqlite3.Connection) -> list[Removal]:
    """Leaves out the sessions that are still being read."""
    query = """SELECT removals.rowid, agent, session_id, removals.text,
            EXISTS (SELECT 1 FROM events WHERE number = removals.number AND time = last_time)
        FROM removals CROSS JOIN sessions USING (number) WHERE stamp != ''"""
    rows = connection.execute(query)
    return [Removal(row_id, Key(agent, name), *rest) for row_id, agent, name, *rest in rows]


def delete(connection: sqlite3.Connection, removals: list[Removal]) -> None:
    connection.executemany("DELETE FROM removals WHERE rowid = ?", [(r.id,) for r in removals])
    mark_residue(connection)


def still_has(connection: sqlite3.Connection, key: Key, phrases: set[Phrase]) -> bool:
    """Whether each phrase is in a message or step of some copy of the session."""
    query = "SELECT number FROM sessions WHERE agent = ? AND session_id = ?"
    numbers = {number for (number,) in connection.execute(query, key)}
    return all(
        any(hit >> SESSION_SHIFT in numbers and field_of(hit) >= Field.USER for hit in hits)
        for hits in map(Lookup(connection).phrase, phrases)
    )


def delete_past_titles(connection: sqlite3.Connection, key: Key) -> None:
    """The log of changes and the word index hold a session's titles after they are replaced."""
    connection.execute(
        """UPDATE changes
            SET title = (SELECT title FROM sessions WHERE root = changes.root AND ref = changes.ref)
            WHERE agent = ? AND session_id = ? AND title NOT NULL""",
        key,
    )
    mark_residue(connection)
