"""The disposable index: what is known of each transcript, its words, and a log of changes."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from title_lsp.errors import Failure
from title_lsp.session import Message, TitleSource
from title_lsp.store import dialog
from title_lsp.store.database import Database, is_damage
from title_lsp.store.words import fold

SCHEMA_VERSION = 1
CHUNK_BITS = 24
"""A chunk's id is its session's key and then its number. Number 0 is the title."""
_OPENING_CHUNKS = 4
_CHANGES_KEPT = 50_000
_ROWS_IN_A_STATEMENT = 1000

_SCHEMA = """
CREATE TABLE identity AS SELECT hex(randomblob(8)) AS generation;
CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    twinned INTEGER DEFAULT 0, -- Another file has had the same session id.
    path TEXT NOT NULL UNIQUE, root TEXT, agent TEXT, session_id TEXT, listed INTEGER,
    cwd TEXT, folder TEXT, created_at TEXT, updated_at TEXT, git_branch TEXT,
    interactive INTEGER, reports_running INTEGER, first_prompt TEXT,
    title TEXT, source TEXT, held INTEGER, guessed INTEGER, pending INTEGER,
    label TEXT, revision INTEGER, stamp TEXT, ledger_id INTEGER, progress TEXT
);
CREATE INDEX newest ON sessions (updated_at, session_id, root, folder, twinned) WHERE listed;
CREATE INDEX places ON sessions (folder);
CREATE INDEX twins ON sessions (session_id, updated_at, path, root, folder, listed);
CREATE INDEX waiting ON sessions (pending) WHERE pending;
CREATE TABLE chunks (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', columnsize = 0, tokenize = 'ascii');
INSERT INTO words (words, rank)
    VALUES ('automerge', 32), ('crisismerge', 64), ('hashsize', 8000000);
CREATE TABLE changes (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT, root TEXT, agent TEXT, session_id TEXT, cwd TEXT,
    title TEXT, source TEXT, held INTEGER,
    appeared INTEGER, retitled INTEGER, reply_end INTEGER, modified REAL
)
"""


Chunks = dict[int, str]


class Row(NamedTuple):
    """A transcript as lists show it."""

    path: str
    root: str
    agent: str
    session_id: str | None = None
    listed: bool = False
    cwd: str = ""
    folder: str = ""
    """`cwd` in the form that workspaces are compared in."""
    created_at: str = ""
    updated_at: str = ""
    git_branch: str | None = None
    interactive: bool | None = None
    reports_running: bool = False
    first_prompt: str | None = None
    title: str | None = None
    source: TitleSource | None = None
    held: bool = False
    guessed: bool = False
    """The title is a guess of ours."""
    pending: bool = False
    """The title is held, and is meant to reach the agent."""


ROW_COLUMNS = ", ".join(Row._fields)


class Stored(NamedTuple):
    row: Row
    key: int
    revision: int
    stamp: str
    ledger_id: int
    progress: str


class Update(NamedTuple):
    """One read of a transcript. It is saved only if `basis` is still what the index holds."""

    basis: Stored | None
    row: Row
    stamp: str
    ledger_id: int
    progress: str
    restart: bool
    """The dialog read before no longer counts."""
    dialog: str
    reply_end: int
    modified: float

    def is_current(self) -> bool:
        """Whether saving would change nothing."""
        basis = self.basis
        saved = basis and (basis.row, basis.stamp, basis.ledger_id, basis.progress)
        return saved == (self.row, self.stamp, self.ledger_id, self.progress)


class Change(NamedTuple):
    sequence: int
    path: str
    root: str
    agent: str
    session_id: str | None
    cwd: str
    title: str | None
    source: TitleSource | None
    held: bool
    appeared: bool
    retitled: bool
    reply_end: int
    modified: float


class Position(NamedTuple):
    """A place in the log of changes. A rebuilt index is a new generation."""

    generation: str
    sequence: int


class Damaged(Failure):
    """The index was damaged and is now gone, so that the next use starts a new one."""


class Index(Database):
    def __init__(self, cache: Path) -> None:
        super().__init__(cache / f"index-v{SCHEMA_VERSION}.db")

    def position(self) -> Position:
        with self.transaction() as connection:
            return read_position(connection)

    def changes(self, after: Position, limit: int) -> tuple[Position, list[Change]]:
        with self.transaction() as connection:
            generation = read_position(connection).generation
            sequence = after.sequence if generation == after.generation else 0
            query = "SELECT * FROM changes WHERE sequence > ? ORDER BY sequence LIMIT ?"
            changes = [Change(*row) for row in connection.execute(query, (sequence, limit))]
        return Position(generation, changes[-1].sequence if changes else sequence), changes

    def stored(self, path: str) -> Stored | None:
        query = f"""SELECT {ROW_COLUMNS}, key, revision, stamp, ledger_id, progress
            FROM sessions WHERE path = ?"""
        with self.transaction() as connection:
            found = connection.execute(query, (path,)).fetchone()
        return Stored(Row(*found[:-5]), *found[-5:]) if found else None

    def stamps(self, root: str) -> dict[str, tuple[str, str, int]]:
        """For each path under a root: its stamp, session id and last ledger row."""
        query = "SELECT path, stamp, session_id, ledger_id FROM sessions WHERE root = ?"
        with self.transaction() as connection:
            return {row[0]: row[1:] for row in connection.execute(query, (root,))}

    def save(
        self, updates: Sequence[Update], on_bulk_work: Callable[[], object] = lambda: None
    ) -> list[Update]:
        """Save in one transaction, and return the updates that another reader overtook.

        After `on_bulk_work` come only long steps inside SQLite, in which other threads can run.
        """
        added: Chunks = {}
        with self.transaction(write=True) as connection:
            overtaken = [update for update in updates if not _save(connection, update, added)]
            connection.execute(
                "DELETE FROM changes WHERE sequence < (SELECT max(sequence) FROM changes) - ?",
                (_CHANGES_KEPT,),
            )
            connection.executemany("INSERT INTO chunks VALUES (?, ?)", added.items())
            words = [(chunk, fold(added[chunk])) for chunk in sorted(added)]
            on_bulk_work()
            _add_words(connection, words)
        return overtaken

    def remove(self, paths: Iterable[str]) -> None:
        with self.transaction(write=True) as connection:
            for path in paths:
                query = "SELECT key, root FROM sessions WHERE path = ?"
                for key, root in connection.execute(query, (path,)).fetchall():
                    _remove_chunks(connection, key << CHUNK_BITS, (key + 1) << CHUNK_BITS)
                    connection.execute("DELETE FROM sessions WHERE key = ?", (key,))
                    connection.execute(
                        "INSERT INTO changes (path, root) VALUES (?, ?)", (path, root)
                    )

    def opening(self, key: int) -> list[Message]:
        first = (key << CHUNK_BITS) + 1
        with self.transaction() as connection:
            chunks = _chunks(connection, first, first + _OPENING_CHUNKS)
        return dialog.decode("".join(text for _, text in chunks))

    def unlabelled(self) -> list[tuple[int, int]]:
        """The keys and revisions of untitled sessions whose label is not stored, oldest first."""
        query = """SELECT key, revision FROM sessions
            WHERE listed AND title IS NULL AND label IS NULL ORDER BY updated_at"""
        with self.transaction() as connection:
            return connection.execute(query).fetchall()

    def store_labels(self, labels: Iterable[tuple[str, int, int]]) -> None:
        """Takes labels, each with the key and revision that it was made from."""
        with self.transaction(write=True) as connection:
            connection.executemany(
                "UPDATE sessions SET label = ? WHERE key = ? AND revision = ?", labels
            )

    def _prepare(self, connection: sqlite3.Connection) -> None:
        connection.execute("PRAGMA synchronous = NORMAL")
        if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
            connection.execute("PRAGMA page_size = 16384")
            self._create(connection, _SCHEMA, SCHEMA_VERSION)

    def _explain(self, error: Exception) -> Failure:
        if is_damage(error) or str(error).startswith("no such table"):
            # The main file goes last, so that a new index never meets the old one's log.
            for suffix in ("-wal", "-shm", ""):
                with suppress(OSError):
                    os.unlink(f"{self.path}{suffix}")
            return Damaged("write_failed", f"The index {self.path} was damaged. Try again.")
        return Failure(
            "write_failed",
            f"Cannot use the index {self.path}: {error}. Check the disk's free space and the "
            "folder's permissions. The folder can be deleted with nothing lost.",
        )


def read_position(connection: sqlite3.Connection) -> Position:
    query = "SELECT generation, (SELECT coalesce(max(sequence), 0) FROM changes) FROM identity"
    return Position(*connection.execute(query).fetchone())


_SAVED = (*Row._fields, "revision", "stamp", "ledger_id", "progress")
_UPSERT = f"""INSERT INTO sessions ({", ".join(_SAVED)}) VALUES ({", ".join("?" * len(_SAVED))})
    ON CONFLICT (path) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _SAVED)}"""
_MARK_TWINS = """UPDATE sessions SET twinned = 1
    WHERE session_id = :id AND (SELECT count(*) FROM sessions WHERE session_id = :id) > 1"""


def _save(connection: sqlite3.Connection, update: Update, added: Chunks) -> bool:
    """The new chunks are left in `added`."""
    row, basis = update.row, update.basis
    query = "SELECT key, revision FROM sessions WHERE path = ?"
    if connection.execute(query, (row.path,)).fetchone() != (basis and (basis.key, basis.revision)):
        return False
    # Random, so that a revision of a deleted index is never mistaken for one of the next.
    revision = int.from_bytes(os.urandom(7))
    saved = connection.execute(
        _UPSERT, (*row, revision, update.stamp, update.ledger_id, update.progress)
    )
    key = basis.key if basis else saved.lastrowid or 0
    old = basis.row if basis else Row(row.path, row.root, row.agent)
    if row.session_id != old.session_id:
        connection.execute(_MARK_TWINS, {"id": row.session_id})
    if row.title != old.title:
        _remove_chunks(connection, key << CHUNK_BITS, (key << CHUNK_BITS) + 1)
        if row.title:
            added[key << CHUNK_BITS] = row.title
    if update.restart or update.dialog:
        added |= _reopen_dialog(connection, key, update)
    if row != old or update.dialog:
        retitled = (row.title, row.source, row.held) != (old.title, old.source, old.held)
        connection.execute(
            f"INSERT INTO changes VALUES (NULL{', ?' * 12})",
            (
                *(row.path, row.root, row.agent, row.session_id, row.cwd),
                *(row.title, row.source, row.held),
                *(old.session_id is None, retitled, update.reply_end, update.modified),
            ),
        )
    return True


def _reopen_dialog(connection: sqlite3.Connection, key: int, update: Update) -> Chunks:
    """Remove the chunks that the update outdates, and return those that take their place."""
    first, end = (key << CHUNK_BITS) + 1, (key + 1) << CHUNK_BITS
    start, kept = first, ""
    if update.basis:
        if not update.restart:
            last = "SELECT id, text FROM chunks WHERE id >= ? AND id < ? ORDER BY id DESC LIMIT 1"
            start, kept = connection.execute(last, (first, end)).fetchone() or (first, "")
        _remove_chunks(connection, start, end)
        if start < first + _OPENING_CHUNKS:
            connection.execute("UPDATE sessions SET label = NULL WHERE key = ?", (key,))
    return dict(enumerate(dialog.cut(kept + update.dialog), start))


def _chunks(connection: sqlite3.Connection, start: int, end: int) -> sqlite3.Cursor:
    return connection.execute("SELECT id, text FROM chunks WHERE id >= ? AND id < ?", (start, end))


def _add_words(connection: sqlite3.Connection, words: list[tuple[int, str]]) -> None:
    for start in range(0, len(words), _ROWS_IN_A_STATEMENT):
        rows = words[start : start + _ROWS_IN_A_STATEMENT]
        connection.execute(
            f"INSERT INTO words (rowid, text) VALUES {', '.join(['(?, ?)'] * len(rows))}",
            [value for row in rows for value in row],
        )


def _remove_chunks(connection: sqlite3.Connection, start: int, end: int) -> None:
    # The word index keeps no text, so it must be told what it was given.
    connection.executemany(
        "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
        ((chunk, fold(text)) for chunk, text in _chunks(connection, start, end)),
    )
    connection.execute("DELETE FROM chunks WHERE id >= ? AND id < ?", (start, end))
