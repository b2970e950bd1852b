"""The index's text: each session's passages, and the full-text index of their words."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from string import ascii_letters, digits

from title_lsp.session import Entry, EntryRole
from title_lsp.store.index.rows import Event, Row
from title_lsp.store.index.text.ids import PLACE_BITS, SESSION_SHIFT, Field, field_of, make_id
from title_lsp.store.index.text.lookup import Lookup
from title_lsp.store.index.text.packing import Passage, pack
from title_lsp.store.index.text.words import code_words, fold
from title_lsp.text import safe_line

_SAID = (Field.TITLE, Field.USER, Field.ASSISTANT)
"""The fields that the exact search covers."""
_REQUEST_LENGTH = 600
_OPENING_PASSAGES = 500
_ROWS_IN_A_STATEMENT = 1024
_MERGED_PAGES = 300
_HOME_FOLDER = re.compile(r"(?:/home|/Users|[A-Za-z]:\\Users)[/\\][^/\\]+(?=[/\\])")
# Indexed as a word, so that a phrase cannot match across two entries.
_SEPARATOR = " \x01 "

SCHEMA = """
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, first INTEGER, entries TEXT, repeated INTEGER, text TEXT
);
CREATE TABLE sizes (number INTEGER PRIMARY KEY, user INTEGER, assistant INTEGER, steps INTEGER);
CREATE VIRTUAL TABLE words USING fts5 (
    said, other, code, content = '', columnsize = 0, tokenize = "ascii tokenchars '\x01'"
);
INSERT INTO words (words, rank)
    VALUES ('automerge', 32), ('crisismerge', 64), ('hashsize', 8000000);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (words, instance);
CREATE TABLE residue (stage TEXT)
"""


def opening(connection: sqlite3.Connection, number: int, start: int) -> list[Entry]:
    """About 2 MB of dialog from entry `start` on. Steps have no text: a label only counts them."""
    first, end = _passage_before(connection, number, Field.USER, start)
    passages = Lookup(connection).passages(first, min(end, first + _OPENING_PASSAGES)).values()
    pieces = (piece for passage in passages for piece in passage.pieces() if piece.entry >= start)
    entries: list[Entry] = []
    for (entry, role), parts in groupby(pieces, lambda piece: piece[:2]):
        entries += [Entry("command", "")] * (entry - start - len(entries))
        entries.append(Entry(role, "".join(part.text[part.repeated :] for part in parts)))
    return entries


def _passage_before(
    connection: sqlite3.Connection, number: int, field: Field, entry: int
) -> tuple[int, int]:
    """The range of a field's passage ids, from the last passage that begins before `entry`."""
    first, end = make_id(number, field), make_id(number, field + 1)
    query = (
        "SELECT id FROM passages WHERE id >= ? AND id < ? AND first < ? ORDER BY id DESC LIMIT 1"
    )
    found = entry and connection.execute(query, (first, end, entry)).fetchone()
    return found[0] if found else first, end


class Edit:
    """Collects a transaction's changes of text until `apply`. Each field may be changed once."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._read = Lookup(connection).passages
        self._removed: dict[int, Passage] = {}
        self._added: dict[int, Passage] = {}
        self._events: list[tuple[object, ...]] = []
        self.lost: dict[int, list[str]] = defaultdict(list)
        """For each session, the texts that `replace` removed."""

    def replace(
        self, number: int, start: int, entries: Sequence[tuple[EntryRole, str]], *, new: bool
    ) -> int | None:
        """Replace the entries from `start` on. `new` says that the session has none yet.

        Returns the id of the first passage that changed, if one did.
        """
        dialog: list[tuple[int, EntryRole, str, int]] = []
        steps = dialog.copy()
        for entry, (role, text) in enumerate(entries, start):
            said = role == "user" or role == "assistant"
            (dialog if said else steps).append((entry, role, text, 0))
        changed: list[int] = []
        for field, pieces in ((Field.USER, dialog), (Field.STEPS, steps)):
            first, end = _passage_before(self._connection, number, field, 0 if new else start)
            old = {} if new else self._read(first, end)
            kept = [piece for piece in old[first].pieces() if piece.entry < start] if old else []
            packed = dict(enumerate(pack([*kept, *pieces]), first))
            if old:
                self.lost[number] += _lost(old, packed, {n: text for n, _, text, _ in pieces})
            changed += self._swap(old, packed)
        return min(changed, default=None)

    def replace_events(
        self, number: int, start: int, events: Sequence[Event], *, new: bool
    ) -> None:
        if not new:
            query = "DELETE FROM events WHERE number = ? AND entry >= ?"
            self._connection.execute(query, (number, start))
        self._events += [(number, *event) for event in events]

    def describe(self, number: int, old: Row, row: Row) -> None:
        """Index a row's title, earlier names, folder and branch."""
        for field, before, now in (
            (Field.TITLE, old.title, row.title),
            (Field.NAMES, old.earlier_names, row.earlier_names),
            (Field.FOLDER, _distinctive_part(old.cwd), _distinctive_part(row.cwd)),
            (Field.BRANCH, old.git_branch, row.git_branch),
        ):
            self.set_heading(number, field, before, now)

    def set_heading(self, number: int, field: Field, old: str | None, text: str | None) -> None:
        if old != text:
            place = make_id(number, field)
            stored = self._read(place, place + 1) if old else {}
            self._swap(stored, {place: Passage(text)} if text else {})

    def remove(self, numbers: Sequence[int]) -> None:
        """These sessions' words stay in the file until `Index.purge_step` is done."""
        for number in numbers:
            self._swap(self._read(make_id(number, 0), make_id(number + 1, 0)), {})
        self.apply()
        for table in ("sizes", "events", "removals"):
            self._connection.executemany(f"DELETE FROM {table} WHERE number = ?", zip(numbers))
        mark_residue(self._connection)

    def apply(self, on_bulk_work: Callable[[], object] = lambda: None) -> None:
        """See `Index.save` for `on_bulk_work`."""
        connection, removed, added = self._connection, self._removed, self._added
        events, self._events, self._removed, self._added = self._events, [], {}, {}
        connection.executemany("DELETE FROM passages WHERE id = ?", zip(removed))
        stale, fresh = _documents(removed), _documents(added)
        growth = {place >> SESSION_SHIFT: [0, 0, 0] for place in (*removed, *added)}
        for sign, documents in ((-1, stale), (1, fresh)):
            for hit, said, other, _ in documents:
                if (column := field_of(hit) - Field.USER) >= 0:
                    growth[hit >> SESSION_SHIFT][column] += sign * len(said or other)
        connection.executemany(
            """INSERT INTO sizes VALUES (?, ?, ?, ?) ON CONFLICT (number) DO UPDATE SET
                user = user + excluded.user, assistant = assistant + excluded.assistant,
                steps = steps + excluded.steps""",
            [(number, *sizes) for number, sizes in growth.items()],
        )
        rows = [(place, *passage) for place, passage in added.items()]
        on_bulk_work()
        self._insert("passages (id, text, first, entries, repeated)", rows)
        self._insert("events", events)
        # A contentless FTS table needs the old text in order to delete a row.
        deletions = [("delete", *each) for each in stale]
        self._insert("words (words, rowid, said, other, code)", deletions)
        self._insert("words (rowid, said, other, code)", fresh)

    def _swap(self, old: dict[int, Passage], new: dict[int, Passage]) -> list[int]:
        removed = {place: each for place, each in old.items() if new.get(place) != each}
        added = {place: each for place, each in new.items() if old.get(place) != each}
        self._removed |= removed
        self._added |= added
        return [*removed, *added]

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        """Insert in bulk: each statement has to reacquire the GIL from the parsing thread."""
        for start in range(0, len(rows), _ROWS_IN_A_STATEMENT):
            some = rows[start : start + _ROWS_IN_A_STATEMENT]
            # Each cached statement keeps its last values. Padding to a power of two keeps the
            # statements few, which saves a fifth of a first scan's memory.
            width, size = len(some[0]), 1 << (len(some) - 1).bit_length()
            places = ", ".join([f"({', '.join('?' * width)})"] * size)
            values = [*chain.from_iterable(some), *[None] * width * (size - len(some)), len(some)]
            query = f"INSERT INTO {table} SELECT * FROM (VALUES {places}) LIMIT ?"
            self._connection.execute(query, values)


def _lost(old: dict[int, Passage], new: dict[int, Passage], entries: dict[int, str]) -> list[str]:
    """An entry that has only grown, or moved to another number, loses nothing."""
    differing = [place for place in old.keys() | new.keys() if old.get(place) != new.get(place)]
    kept = {piece.text for place in differing if place in new for piece in new[place].pieces()}
    return [
        piece.text
        for place in differing
        if place in old
        for piece in old[place].pieces()
        if piece.text not in kept and piece.text not in entries.get(piece.entry, "")
    ]


def is_in_opening(place: int) -> bool:
    return place < make_id(place >> SESSION_SHIFT, Field.USER, _OPENING_PASSAGES)


@lru_cache(maxsize=256)
def _distinctive_part(cwd: str) -> str:
    """Without the folders that all projects share, which would match every session."""
    home = os.path.join(os.path.expanduser("~"), "")
    if cwd.startswith(home):
        return safe_line(cwd.removeprefix(home))
    if found := _HOME_FOLDER.match(cwd):
        return safe_line(cwd[found.end() + 1 :])
    return safe_line("/".join(re.split(r"[/\\]", cwd)[-2:]))


def _documents(passages: dict[int, Passage]) -> list[tuple[int, str, str, str]]:
    """The rows for the word index, sorted by id because FTS5 is slow otherwise."""
    texts = sorted(each for place in passages for each in _texts(place, passages[place]))
    return [
        (hit, *((folded, "") if field_of(hit) in _SAID else ("", folded)), code_words(folded))
        for hit, text in texts
        if (folded := fold(text))
    ]


def _texts(place: int, passage: Passage) -> Iterator[tuple[int, str]]:
    field, one_field = field_of(place), 1 << PLACE_BITS
    if field == Field.USER:
        users, assistants = passage.said()
        if users and not place % one_field:
            yield place - one_field, _whole_words(users[0], _REQUEST_LENGTH)
        yield place, _SEPARATOR.join(users)
        yield place + one_field, _SEPARATOR.join(assistants)
    elif field == Field.STEPS:
        yield place, _SEPARATOR.join(piece.text for piece in passage.pieces())
    else:
        yield place, passage.text.replace("\n", _SEPARATOR)


def _whole_words(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip(ascii_letters + digits)


def mark_residue(connection: sqlite3.Connection) -> None:
    """Record that the file holds removed text, for `Index.purge_step` to purge."""
    connection.execute("REPLACE INTO residue (rowid, stage) VALUES (1, 'removed')")


def merge_segments(connection: sqlite3.Connection, *, start_over: bool = False) -> bool:
    """One short step of merging the word index's segments. True if there was nothing to do."""
    before = connection.total_changes
    # A negative amount starts a merge of all segments. A positive one merges the crowded levels.
    pages = -_MERGED_PAGES if start_over else _MERGED_PAGES
    connection.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", (pages,))
    return connection.total_changes - before < 2


def merge_residue(connection: sqlite3.Connection) -> bool:
    """One short step of merging removed words out of the word index. True once none is left."""
    for (stage,) in connection.execute("SELECT stage FROM residue").fetchall():
        done = merge_segments(connection, start_over=stage == "removed")
        connection.execute("UPDATE residue SET stage = ?", ("merged" if done else "merging",))
        return done
    return True
