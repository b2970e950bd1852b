"""Lists and searches the index."""

import json
import sqlite3
from typing import Any, NamedTuple

from title_lsp.store import dialog
from title_lsp.store.index import CHUNK_BITS, ROW_COLUMNS, Index, Position, Row, read_position
from title_lsp.store.words import Term, excerpt_around, match_expression, query_terms


class Selection(NamedTuple):
    roots: tuple[str, ...]
    folders: tuple[str, ...] = ()
    """Each ends in a separator. With none, every folder counts."""


class Place(NamedTuple):
    """A row's place in the order, which runs from the highest down."""

    title_match: bool
    updated_at: str
    session_id: str


class Hit(NamedTuple):
    row: Row
    key: int
    revision: int
    label: str | None
    place: Place
    snippet: str | None


class Page(NamedTuple):
    hits: list[Hit]
    total: int
    more: bool
    generation: str


class _Matches(NamedTuple):
    keys: set[int]
    in_title: set[int]
    first_chunks: list[tuple[Term, dict[int, int]]]
    """For each term, rarest first: the first chunk of each session's dialog that holds it."""


class Queries:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._totals: dict[tuple[Position, Selection], int] = {}

    def page(self, selection: Selection, query: str, after: Place | None, limit: int) -> Page:
        where, values = _where(selection)
        with self._index.transaction() as connection:
            position = read_position(connection)
            if query.strip():
                matches = _match(connection, query_terms(query))
                total, places = _ranked(connection, where, values, matches, after, limit + 1)
            else:
                matches = None
                total = self._total(connection, position, selection)
                places = _newest(connection, where, values, after, limit + 1)
            hits = _load(connection, places[:limit], matches)
        return Page(hits, total, len(places) > limit, position.generation)

    def session_ids(self, selection: Selection) -> list[str]:
        where, values = _where(selection, one_copy=False)
        query = f"SELECT DISTINCT session_id FROM sessions AS s WHERE {where} ORDER BY session_id"
        with self._index.transaction() as connection:
            return [session_id for (session_id,) in connection.execute(query, values)]

    def rows(self, selection: Selection, condition: str, *arguments: object) -> list[Row]:
        """Listed rows that meet an SQL condition, newest first."""
        where, values = _where(selection)
        query = f"""SELECT {ROW_COLUMNS} FROM sessions AS s WHERE {where} AND ({condition})
            ORDER BY +updated_at DESC, session_id DESC"""
        with self._index.transaction() as connection:
            return [Row(*row) for row in connection.execute(query, (*values, *arguments))]

    def untitled(self, selection: Selection, *, or_guessed: bool) -> list[Row]:
        condition = "interactive IS NOT 0 AND (title IS NULL OR guessed AND ?)"
        return self.rows(selection, condition, or_guessed)

    def held(self, selection: Selection) -> list[Row]:
        return self.rows(selection, "held")

    def pending(self, selection: Selection) -> list[Row]:
        return self.rows(selection, "key IN (SELECT key FROM sessions WHERE pending)")

    def starting_with(self, selection: Selection, prefix: str) -> list[Row]:
        return self.rows(selection, "session_id >= ? AND session_id < ?", prefix, prefix + "\x7f")

    def copies(self, roots: tuple[str, ...], session_id: str) -> list[Row]:
        """Every file of a session, listed or not, the one that counts first."""
        query = f"""SELECT {ROW_COLUMNS} FROM sessions WHERE session_id = ?
            ORDER BY listed DESC, updated_at DESC, path DESC"""
        with self._index.transaction() as connection:
            rows = [Row(*row) for row in connection.execute(query, (session_id,))]
        return [row for row in rows if row.root in roots]

    def _total(
        self, connection: sqlite3.Connection, position: Position, selection: Selection
    ) -> int:
        # Counting visits every row, and most pages are asked of an index that has not changed.
        total = self._totals.get((position, selection))
        if total is None:
            where, values = _where(selection, one_copy=False)
            query = f"SELECT count(DISTINCT session_id) FROM sessions AS s WHERE {where}"
            total = connection.execute(query, values).fetchone()[0]
            current = {key: n for key, n in list(self._totals.items()) if key[0] == position}
            self._totals = {**current, (position, selection): total}
        return int(total)


def _where(selection: Selection, *, one_copy: bool = True) -> tuple[str, list[Any]]:
    def selected(table: str) -> str:
        roots = ", ".join("?" * len(selection.roots))
        folders = " OR ".join([f"+{table}.folder BETWEEN ? AND ?"] * len(selection.folders))
        return f"{table}.listed AND {table}.root IN ({roots}) AND ({folders or 1})"

    values: list[Any] = [*selection.roots]
    for folder in selection.folders:
        values += [folder, folder + "\U0010ffff"]
    if not one_copy:
        return selected("s"), values
    # A session that was copied or is being moved has several files, and the newest counts.
    newer = f"""SELECT 1 FROM sessions AS t INDEXED BY twins WHERE t.session_id = s.session_id
        AND (t.updated_at, t.path) > (s.updated_at, s.path) AND {selected("t")}"""
    return f"{selected('s')} AND NOT EXISTS ({newer})", values * 2


def _newest(
    connection: sqlite3.Connection, where: str, values: list[Any], after: Place | None, limit: int
) -> list[tuple[Place, int]]:
    query = f"""SELECT updated_at, session_id, key FROM sessions AS s INDEXED BY newest
        WHERE {where} AND (updated_at, session_id) < (?, ?)
        ORDER BY updated_at DESC, session_id DESC LIMIT ?"""
    rows = connection.execute(query, (*values, *(after[1:] if after else "~~"), limit))
    return [(Place(False, updated_at, name), key) for updated_at, name, key in rows]


def _match(connection: sqlite3.Connection, terms: list[Term]) -> _Matches:
    """Each word may be in another chunk, so each is looked up alone."""
    keys: set[int] = set()
    in_title: set[int] = set()
    first_chunks: list[tuple[Term, dict[int, int]]] = []
    query = "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?"
    number = (1 << CHUNK_BITS) - 1
    for term in terms:
        chunks = json.loads(connection.execute(query, (match_expression(term),)).fetchone()[0])
        titles = {chunk >> CHUNK_BITS for chunk in chunks if not chunk & number}
        first = {chunk >> CHUNK_BITS: chunk for chunk in reversed(chunks) if chunk & number}
        found = titles.union(first)
        keys, in_title = (keys & found, in_title & titles) if first_chunks else (found, titles)
        first_chunks.append((term, first))
        if not keys:
            break
    return _Matches(keys, in_title, sorted(first_chunks, key=lambda pair: len(pair[1])))


def _ranked(
    connection: sqlite3.Connection,
    where: str,
    values: list[Any],
    matches: _Matches,
    after: Place | None,
    limit: int,
) -> tuple[int, list[tuple[Place, int]]]:
    """How many match, and the first of them."""
    query = f"""SELECT updated_at, session_id, s.key
        FROM json_each(?) AS found CROSS JOIN sessions AS s ON s.key = found.value WHERE {where}"""
    rows = connection.execute(query, (json.dumps(list(matches.keys)), *values)).fetchall()
    places = [((key in matches.in_title, time, name), key) for time, name, key in rows]
    first = sorted((found for found in places if not after or found[0] < after), reverse=True)
    return len(rows), [(Place(*place), key) for place, key in first[:limit]]


def _load(
    connection: sqlite3.Connection, places: list[tuple[Place, int]], matches: _Matches | None
) -> list[Hit]:
    query = f"SELECT {ROW_COLUMNS}, revision, label FROM sessions WHERE key = ?"
    hits = []
    for place, key in places:
        *columns, revision, label = connection.execute(query, (key,)).fetchone()
        row = Row(*columns)
        snippet = (_snippet(connection, key, matches) or row.title) if matches else None
        hits.append(Hit(row, key, revision, label, place, snippet))
    return hits


def _snippet(connection: sqlite3.Connection, key: int, matches: _Matches) -> str | None:
    for term, first in matches.first_chunks:
        if key in first:
            query = "SELECT text FROM chunks WHERE id = ?"
            for (text,) in connection.execute(query, (first[key],)):
                return dialog.as_line(excerpt_around(text, term))
    return None
