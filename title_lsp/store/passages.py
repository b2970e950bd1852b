"""The index's text: each session's passages, and the full-text index of their words.

An id is a session's key, a field and a number, so a hit tells where it lies with no lookup.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from string import ascii_letters, digits

from title_lsp.session import Entry, EntryRole, Message, Role
from title_lsp.store.packing import Passage, pack
from title_lsp.store.words import code_words, fold

NUMBER_BITS, FIELD_BITS = 23, 4
KEY_SHIFT = NUMBER_BITS + FIELD_BITS
REQUEST_LENGTH = 600
_OPENING_PASSAGES = 5
_ROWS_IN_A_STATEMENT = 1000
_SCRUBBED_PAGES = 300
# A word of its own, which keeps a phrase from running on into the next entry.
_BETWEEN = " \x01 "

SCHEMA = """
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, first INTEGER, entries TEXT, repeated INTEGER, text TEXT
);
CREATE TABLE sizes (key INTEGER PRIMARY KEY, user INTEGER, assistant INTEGER, steps INTEGER);
CREATE VIRTUAL TABLE words USING fts5 (
    text, code, content = '', columnsize = 0, tokenize = "ascii tokenchars '\x01'"
);
INSERT INTO words (words, rank)
    VALUES ('automerge', 32), ('crisismerge', 64), ('hashsize', 8000000);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);
CREATE TABLE residue (merging INTEGER)
"""


class Field(IntEnum):
    TITLE = 0
    LABEL = 1
    NAMES = 2
    """Earlier typed names, one a line."""
    FOLDER = 3
    BRANCH = 4
    REQUEST = 5
    """The start of the first request, a second time."""
    USER = 6
    """The dialog's passages are stored here, and indexed as this field and the two around it."""
    ASSISTANT = 7
    STEPS = 8


def make_id(key: int, field: int, number: int = 0) -> int:
    return (key << KEY_SHIFT) + (field << NUMBER_BITS) + number


def field_of(hit: int) -> int:
    return (hit >> NUMBER_BITS) & ((1 << FIELD_BITS) - 1)


def passage_of(hit: int) -> int:
    field = field_of(hit)
    in_dialog = Field.REQUEST <= field <= Field.ASSISTANT
    return hit + ((Field.USER - field) << NUMBER_BITS) if in_dialog else hit


def read(connection: sqlite3.Connection, start: int, end: int) -> dict[int, Passage]:
    query = "SELECT id, text, first, entries, repeated FROM passages WHERE id >= ? AND id < ?"
    return {row[0]: Passage(*row[1:]) for row in connection.execute(query, (start, end))}


def opening(connection: sqlite3.Connection, key: int) -> list[Message]:
    first = make_id(key, Field.USER)
    messages: dict[int, Message] = {}
    for passage in read(connection, first, first + _OPENING_PASSAGES).values():
        for entry, role, text, repeated in passage.pieces():
            before = messages[entry].text if entry in messages else ""
            speaker: Role = "user" if role == "user" else "assistant"
            messages[entry] = Message(speaker, before + text[repeated:])
    return [Message(role, text.strip()) for role, text in messages.values()]


class Edit:
    """One transaction's changes of text, to each field of a session once. Ends with `apply`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._removed: dict[int, Passage] = {}
        self._added: dict[int, Passage] = {}

    def replace(self, key: int, start: int, entries: Sequence[Entry], *, new: bool = False) -> bool:
        """Replace the entries from number `start` on. Returns whether the `opening` changed.

        Their text must be safe and masked. `new` says that the session has none yet.
        """
        dialog: list[tuple[int, EntryRole, str, int]] = []
        steps = dialog.copy()
        for number, (role, text, _) in enumerate(entries, start):
            said = role == "user" or role == "assistant"
            (dialog if said else steps).append((number, role, text, 0))
        changed: list[int] = []
        for field, pieces in ((Field.USER, dialog), (Field.STEPS, steps)):
            first, end = make_id(key, field), make_id(key, field + 1)
            old: dict[int, Passage] = {}
            if not new:
                query = """SELECT id FROM passages WHERE id >= ? AND id < ? AND first < ?
                    ORDER BY id DESC LIMIT 1"""
                [first] = self._connection.execute(query, (first, end, start)).fetchone() or [first]
                old = read(self._connection, first, end)
            kept = [piece for piece in old[first].pieces() if piece.entry < start] if old else []
            changed += self._swap(old, dict(enumerate(pack([*kept, *pieces]), first)))
        return min(changed, default=end) < make_id(key, Field.USER, _OPENING_PASSAGES)

    def set_heading(self, key: int, field: Field, text: str | None, *, new: bool = False) -> None:
        place = make_id(key, field)
        old = {} if new else read(self._connection, place, place + 1)
        self._swap(old, {place: Passage(text)} if text else {})

    def remove(self, key: int) -> None:
        """The session's words stay in the file until `scrub` is done."""
        self._swap(read(self._connection, make_id(key, 0), make_id(key + 1, 0)), {})
        self.apply()
        self._connection.execute("DELETE FROM sizes WHERE key = ?", (key,))
        self._connection.execute("DELETE FROM residue")
        self._connection.execute("INSERT INTO residue VALUES (0)")

    def apply(self, on_bulk_work: Callable[[], object] = lambda: None) -> None:
        """After `on_bulk_work` come only long steps inside SQLite."""
        connection, removed, added = self._connection, self._removed, self._added
        self._removed, self._added = {}, {}
        connection.executemany("DELETE FROM passages WHERE id = ?", zip(removed))
        stale, fresh = _documents(removed), _documents(added)
        growth: dict[int, list[int]] = {}
        for sign, documents in ((-1, stale), (1, fresh)):
            for hit, text, _ in documents:
                if (column := field_of(hit) - Field.USER) >= 0:
                    growth.setdefault(hit >> KEY_SHIFT, [0, 0, 0])[column] += sign * len(text)
        connection.executemany(
            """INSERT INTO sizes VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                user = user + excluded.user, assistant = assistant + excluded.assistant,
                steps = steps + excluded.steps""",
            [(key, *sizes) for key, sizes in growth.items()],
        )
        rows = [(place, *passage) for place, passage in added.items()]
        on_bulk_work()
        self._insert("passages (id, text, first, entries, repeated)", rows)
        # The word index keeps no text, so it must be told what it was given.
        self._insert("words (words, rowid, text, code)", [("delete", *each) for each in stale])
        self._insert("words (rowid, text, code)", fresh)

    def _swap(self, old: dict[int, Passage], new: dict[int, Passage]) -> list[int]:
        removed = {place: each for place, each in old.items() if new.get(place) != each}
        added = {place: each for place, each in new.items() if old.get(place) != each}
        self._removed |= removed
        self._added |= added
        return [*removed, *added]

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        for start in range(0, len(rows), _ROWS_IN_A_STATEMENT):
            some = rows[start : start + _ROWS_IN_A_STATEMENT]
            places = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
            values = [value for row in some for value in row]
            self._connection.execute(f"INSERT INTO {table} VALUES {places}", values)


def _documents(passages: dict[int, Passage]) -> list[tuple[int, str, str]]:
    """What the word index is given, in the order of ids, without which it is slow."""
    texts = sorted(each for place in passages for each in _texts(place, passages[place]))
    return [(hit, folded := fold(text), code_words(folded)) for hit, text in texts if text]


def _texts(place: int, passage: Passage) -> Iterator[tuple[int, str]]:
    field, one_field = field_of(place), 1 << NUMBER_BITS
    if field == Field.USER:
        users, assistants = passage.said()
        if users and not place % one_field:
            yield place - one_field, _whole_words(users[0], REQUEST_LENGTH)
        yield place, _BETWEEN.join(users)
        yield place + one_field, _BETWEEN.join(assistants)
    elif field == Field.STEPS:
        yield place, _BETWEEN.join(piece.text for piece in passage.pieces())
    else:
        yield place, passage.text.replace("\n", _BETWEEN)


def _whole_words(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip(ascii_letters + digits)


def scrub(connection: sqlite3.Connection) -> bool:
    """One short step of merging removed words out of the word index. True once none is left."""
    residue = connection.execute("SELECT merging FROM residue").fetchone()
    if not residue:
        return True
    before = connection.total_changes
    # A negative amount starts a merge of all segments, and a positive one goes on with it.
    pages = _SCRUBBED_PAGES if residue[0] else -_SCRUBBED_PAGES
    connection.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
    done = connection.total_changes - before < 2
    connection.execute("DELETE FROM residue" if done else "UPDATE residue SET merging = 1")
    return done
