"""The disposable index: what is known of each session, its text, and a log of changes."""

import json
import os
import sqlite3
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from title_lsp.session import Entry, Key
from title_lsp.store.index import removals
from title_lsp.store.index.file import IndexFile
from title_lsp.store.index.rows import ROW_COLUMNS, Change, Place, Position, Row, Stored, Update
from title_lsp.store.index.text import passages
from title_lsp.store.index.text.ids import Field

_CHANGES_KEPT = 50_000

_SCHEMA = f"""
CREATE TABLE identity AS SELECT hex(randomblob(8)) AS generation, 0 AS label_revision;
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    twinned INTEGER DEFAULT 0, -- Another copy has had the same agent and id.
    root TEXT NOT NULL, ref TEXT NOT NULL, agent TEXT, session_id TEXT, listed INTEGER,
    skipped TEXT, path TEXT, cwd TEXT, folder TEXT, repository TEXT, folder_text TEXT,
    created_at TEXT, updated_at TEXT, git_branch TEXT, interactive INTEGER, reports_running INTEGER,
    archived INTEGER, retention TEXT, kept INTEGER, fullness INTEGER, turns INTEGER, fork_of TEXT,
    fork_start INTEGER, continued_agent TEXT, continued_id TEXT, first_prompt TEXT, title TEXT,
    source TEXT, borrowed INTEGER, earlier_names TEXT, held INTEGER, local INTEGER, guessed INTEGER,
    stale INTEGER, pinned INTEGER, hidden INTEGER,
    rewrites INTEGER DEFAULT 0, -- How often text was replaced, and not only added.
    label TEXT, revision INTEGER, stamp TEXT, ledger_revision INTEGER, cursor TEXT, prompts BLOB,
    UNIQUE (root, ref)
);
CREATE INDEX newest
    ON sessions (updated_at, session_id, agent, root, folder, twinned, hidden, pinned) WHERE listed;
CREATE INDEX places ON sessions (folder);
CREATE INDEX twins ON sessions (session_id, agent);
CREATE INDEX held ON sessions (held) WHERE held;
CREATE INDEX stale ON sessions (stale) WHERE stale;
CREATE INDEX pins ON sessions (pinned) WHERE pinned;
CREATE INDEX labels ON sessions (coalesce(title, label) COLLATE NOCASE);
CREATE INDEX unlabelled ON sessions (updated_at) WHERE listed AND title IS NULL AND label IS NULL;
CREATE INDEX twinned ON sessions (twinned) WHERE twinned;
CREATE TABLE tallies ( -- Row counts, so that a total need not visit every row.
    root, folder, listed, interactive, pinned, hidden, rows,
    PRIMARY KEY (root, folder, listed, interactive, pinned, hidden)
) WITHOUT ROWID;
CREATE TABLE events ( -- Messages, changed files and commits. See `rows.Event`.
    number INTEGER, entry INTEGER, role TEXT, time TEXT, text TEXT, key TEXT,
    PRIMARY KEY (number, entry)
) WITHOUT ROWID;
CREATE INDEX work ON events (number, role, key) WHERE key NOT NULL;
CREATE TABLE removals (number INTEGER, last_time TEXT, text TEXT); -- See `removals`.
CREATE TABLE changes (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT, session_id TEXT, root TEXT, ref TEXT, cwd TEXT, title TEXT, source TEXT,
    held INTEGER, appeared INTEGER, retitled INTEGER, removed INTEGER,
    replied_at TEXT, modified REAL
);
{passages.SCHEMA}"""


class Saved(NamedTuple):
    conflicts: list[Update]
    """These were not saved, because another process saved their sessions first."""
    twins: list[Place]
    """The other copies of sessions that appeared or were retitled."""
    logged: range = range(0)
    """The sequence numbers of its entries in the log."""


class Index(IndexFile):
    def __init__(self, cache: Path) -> None:
        super().__init__(cache, _SCHEMA)

    def select(self, query: str, *values: object) -> list[Any]:
        return self.run(lambda connection: connection.execute(query, values).fetchall())

    def position(self) -> Position:
        return self.run(read_position)

    def changes(self, after: Position, limit: int) -> tuple[Position, list[Change]]:
        def read(connection: sqlite3.Connection) -> tuple[Position, list[Change]]:
            generation = read_position(connection).generation
            sequence = after.sequence if generation == after.generation else 0
            query = "SELECT * FROM changes WHERE sequence > ? ORDER BY sequence LIMIT ?"
            changes = [Change(*row) for row in connection.execute(query, (sequence, limit))]
            return Position(generation, changes[-1].sequence if changes else sequence), changes

        return self.run(read)

    def stored(self, root: str, ref: str) -> Stored | None:
        query = f"""SELECT {ROW_COLUMNS}, number, revision, stamp, ledger_revision, cursor, prompts
            FROM sessions WHERE root = ? AND ref = ?"""
        found = self.select(query, root, ref)
        return Stored(Row(*found[0][:-6]), *found[0][-6:]) if found else None

    def stamps(self, root: str) -> Mapping[str, str]:
        return _Stamps(self, root)

    def newest_stamps(self, limit: int) -> list[tuple[str, str, str]]:
        """The roots, refs and stamps of the sessions with the latest messages."""
        query = (
            "SELECT root, ref, stamp FROM sessions WHERE listed ORDER BY updated_at DESC LIMIT ?"
        )
        return self.select(query, limit)

    def text_version(self, root: str, ref: str) -> object:
        """Stays the same for as long as the session only grows."""
        query = "SELECT number, rewrites FROM sessions WHERE root = ? AND ref = ?"
        return self.select(query, root, ref)

    def ledger_revisions(self) -> list[tuple[Place, Key, int]]:
        query = "SELECT root, ref, agent, session_id, ledger_revision FROM sessions"
        return [
            ((root, ref), Key(agent, session_id), revision)
            for root, ref, agent, session_id, revision in self.select(query)
        ]

    def save(
        self, updates: Sequence[Update], on_bulk_work: Callable[[], object] = lambda: None
    ) -> Saved:
        """Calls `on_bulk_work` once only long SQLite statements remain, which release the GIL."""

        def save(connection: sqlite3.Connection) -> Saved:
            saved, edit = Saved([], []), passages.Edit(connection)
            start = read_position(connection).sequence
            for update in updates:
                _save(connection, edit, update, saved)
            logged = range(start, read_position(connection).sequence)
            connection.execute(
                "DELETE FROM changes WHERE sequence < (SELECT max(sequence) FROM changes) - ?",
                (_CHANGES_KEPT,),
            )
            edit.apply(on_bulk_work)
            return saved._replace(logged=logged)

        return self.run(save, write=True)

    def remove(self, places: Sequence[Place]) -> list[Place]:
        """Returns the other copies of what it removed."""

        def remove(connection: sqlite3.Connection) -> list[Place]:
            query = f"SELECT number, {ROW_COLUMNS} FROM sessions WHERE root = ? AND ref = ?"
            found = (each for place in places for each in connection.execute(query, place))
            rows = {number: Row(*columns) for number, *columns in found}
            if not rows:
                return []
            passages.Edit(connection).remove(list(rows))
            connection.executemany("DELETE FROM sessions WHERE number = ?", zip(rows))
            # Their earlier log entries hold their titles.
            query = "DELETE FROM changes WHERE ref IN (SELECT value FROM json_each(?))"
            connection.execute(query, (json.dumps([row.ref for row in rows.values()]),))
            for row in rows.values():
                _tally(connection, row, -1)
                _log(connection, row._replace(title=None))
            return [twin for row in rows.values() for twin in _twins(connection, row)]

        return self.run(remove, write=True)

    def has_residue(self) -> bool:
        """Whether text of a removed session may still be read out of the file."""
        return bool(self.select("SELECT 1 FROM residue"))

    def purge_step(self) -> bool:
        """Do one short step of purging removed text from the file. True after the last step."""
        if (done := self.run(passages.merge_residue, write=True)) and self.rewrite():
            query = "DELETE FROM residue WHERE stage = 'merged'"
            self.run(lambda connection: connection.execute(query).close(), write=True)
        return done

    def merge_step(self) -> bool:
        """Do one short step of making words quicker to look up. True if none was needed."""
        return self.run(passages.merge_segments, write=True)

    def opening(self, number: int) -> list[Entry]:
        """The entries to make a label from, or those that a fork added to its parent's."""

        def read(connection: sqlite3.Connection) -> list[Entry]:
            query = "SELECT fork_start FROM sessions WHERE number = ?"
            [start] = connection.execute(query, (number,)).fetchone() or [0]
            own = passages.opening(connection, number, start)
            is_usable = not start or any(entry.role == "user" for entry in own)
            return own if is_usable else passages.opening(connection, number, 0)

        return self.run(read)

    def unlabelled(self, limit: int) -> list[tuple[int, int]]:
        """The numbers and revisions of untitled sessions with no stored label, newest first."""
        query = """SELECT number, revision FROM sessions INDEXED BY unlabelled
            WHERE listed AND title IS NULL AND label IS NULL ORDER BY updated_at DESC LIMIT ?"""
        return self.select(query, limit)

    def store_labels(self, labels: Sequence[tuple[str, int, int]]) -> None:
        """Takes labels, each with the number and revision that it was made from."""

        def store(connection: sqlite3.Connection) -> None:
            edit = passages.Edit(connection)
            query = """UPDATE sessions SET label = ?
                WHERE number = ? AND revision = ? AND title IS NULL AND label IS NULL"""
            for label, number, revision in labels:
                if connection.execute(query, (label, number, revision)).rowcount:
                    edit.set_heading(number, Field.LABEL, None, label)
            edit.apply()
            connection.execute("UPDATE identity SET label_revision = label_revision + 1")

        self.run(store, write=True)


class _Stamps(Mapping[str, str]):
    """The stamps of one source, loaded lazily."""

    def __init__(self, index: Index, root: str) -> None:
        self._index, self._root = index, root

    def __getitem__(self, ref: str) -> str:
        query = "SELECT stamp FROM sessions WHERE root = ? AND ref = ?"
        for (stamp,) in self._index.select(query, self._root, ref):
            return str(stamp)
        raise KeyError(ref)

    def items(self) -> ItemsView[str, str]:
        query = "SELECT ref, stamp FROM sessions WHERE root = ?"
        return dict(self._index.select(query, self._root)).items()

    def __iter__(self) -> Iterator[str]:
        return (ref for ref, _ in self.items())

    def __len__(self) -> int:
        return len(self.items())


def read_position(connection: sqlite3.Connection) -> Position:
    query = "SELECT generation, (SELECT coalesce(max(sequence), 0) FROM changes) FROM identity"
    return Position(*connection.execute(query).fetchone())


def read_version(connection: sqlite3.Connection) -> tuple[Position, int]:
    """Differs after any change. Storing a label changes the words, but is not logged."""
    [labels] = connection.execute("SELECT label_revision FROM identity").fetchone()
    return read_position(connection), labels


_SAVED = (*Row._fields, "revision", "stamp", "ledger_revision", "cursor", "prompts")
_UPSERT = f"""INSERT INTO sessions ({", ".join(_SAVED)}) VALUES ({", ".join("?" * len(_SAVED))})
    ON CONFLICT (root, ref) DO UPDATE SET
    {", ".join(f"{name} = excluded.{name}" for name in _SAVED[2:])}"""


def _save(
    connection: sqlite3.Connection, edit: passages.Edit, update: Update, saved: Saved
) -> None:
    row, basis = update.row, update.basis
    query = "SELECT label, number, revision FROM sessions WHERE root = ? AND ref = ?"
    label, *stored = connection.execute(query, row.place).fetchone() or [None]
    if stored != ([basis.number, basis.revision] if basis else []):
        saved.conflicts.append(update)
        return
    # Random, so that a revision of a deleted index is never mistaken for one of the next.
    revision = int.from_bytes(os.urandom(7))
    written = connection.execute(
        _UPSERT,
        (*row, revision, update.stamp, update.ledger_revision, update.cursor, update.prompts),
    )
    number = basis.number if basis else written.lastrowid or 0
    old = basis.row if basis else Row(row.root, row.ref, row.agent)
    retitled = (row.title, row.source, row.unwritten) != (old.title, old.source, old.unwritten)
    if (retitled or row.session_id != old.session_id) and (twins := _twins(connection, row)):
        query = "UPDATE sessions SET twinned = 1 WHERE agent = ? AND session_id = ?"
        connection.execute(query, row.key)
        saved.twins.extend([*twins, row.place])
    if row != old:
        _tally(connection, old, -1)
        _tally(connection, row, 1)
    edit.describe(number, old, row)
    changed = edit.replace(number, update.start, update.entries, new=not basis)
    if lost := edit.lost.get(number):
        removals.record(connection, number, "\n".join(lost))
    edit.replace_events(number, update.start, update.events, new=not basis)
    redacted = bool(lost) or (not update.start and _lost_name(old, row))
    if redacted:
        removals.delete_past_titles(connection, old.key)
    if redacted or (basis and not update.start):
        query = "UPDATE sessions SET rewrites = rewrites + 1 WHERE number = ?"
        connection.execute(query, (number,))
    affects_label = redacted or (changed and (row.fork_start or passages.is_in_opening(changed)))
    if label is not None and (row.title or affects_label or row.fork_start != old.fork_start):
        connection.execute("UPDATE sessions SET label = NULL WHERE number = ?", (number,))
        edit.set_heading(number, Field.LABEL, label, None)
    if changed or row != old:
        _log(connection, row, update, appeared=old.session_id is None, retitled=retitled)


def _lost_name(old: Row, row: Row) -> bool:
    """Whether a title that came from the agent's store, or an earlier name, is gone from it."""
    theirs = None if old.guessed or old.unwritten else old.title
    names = {*filter(None, [theirs, *old.earlier_names.split("\n")])}
    return not names <= {row.title, *row.earlier_names.split("\n")}


def _tally(connection: sqlite3.Connection, row: Row, rows: int) -> None:
    if row.listed:
        connection.execute(
            """INSERT INTO tallies VALUES (?, ?, 1, ?, ?, ?, ?)
                ON CONFLICT (root, folder, listed, interactive, pinned, hidden)
                DO UPDATE SET rows = rows + excluded.rows""",
            (row.root, row.folder, row.interactive != 0, row.pinned, row.hidden, rows),
        )


def _twins(connection: sqlite3.Connection, row: Row) -> list[Place]:
    query = "SELECT root, ref FROM sessions WHERE agent = ? AND session_id = ?"
    return [place for place in connection.execute(query, row.key) if place != row.place]


def _log(
    connection: sqlite3.Connection,
    row: Row,
    update: Update | None = None,
    *,
    appeared: bool = False,
    retitled: bool = False,
) -> None:
    """Append a `Change`. With no `update`, the session was removed."""
    values = (row.agent, row.session_id, *row.place, row.cwd, row.title, row.source, row.unwritten)
    times = (update.replied_at, update.modified) if update else (None, 0)
    query = f"INSERT INTO changes VALUES (NULL{', ?' * 13})"
    connection.execute(query, (*values, appeared, retitled, update is None, *times))
