"""Lists and searches the index."""

import json
import sqlite3
from bisect import bisect_right
from typing import NamedTuple

from title_lsp.store import dialog
from title_lsp.store.index import CHUNK_BITS, ROW_COLUMNS, Index, Position, Row, read_position
from title_lsp.store.words import Term, excerpt_around, match_expression, query_terms

_FEW = 500

_Clauses = tuple[str, tuple[str, ...]]
"""A piece of SQL, and the values of its parameters."""
_Keys = set[int] | None
"""The sessions to choose from. None is all."""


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
    chunks: list[tuple[Term, list[int]]]
    """For each term, rarest first: the chunks that hold it, in order."""


class Queries:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._totals: dict[tuple[Position | None, _Clauses], int] = {}

    def page(self, selection: Selection, query: str, after: Place | None, limit: int) -> Page:
        with self._index.transaction() as connection:
            position = read_position(connection)
            matches = _match(connection, query_terms(query)) if query.strip() else None
            tiers: dict[bool, _Keys] = (
                {True: matches.in_title, False: matches.keys - matches.in_title}
                if matches
                else {False: _few_in_folders(connection, selection.folders)}
            )
            total, places = 0, list[tuple[Place, int]]()
            for title_match, keys in tiers.items():
                clauses = _from_where(selection, keys)
                total += self._count(connection, clauses, position if keys is None else None)
                if len(places) <= limit and (not after or title_match <= after.title_match):
                    start = after if after and after.title_match == title_match else None
                    places += _newest(connection, clauses, title_match, start, limit + 1)
            hits = _load(connection, places[:limit], matches)
        return Page(hits, total, len(places) > limit, position.generation)

    def session_ids(self, selection: Selection) -> list[str]:
        where, values = _where(selection)
        query = f"SELECT session_id FROM sessions AS s WHERE {where} ORDER BY session_id"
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

    def _count(
        self, connection: sqlite3.Connection, clauses: _Clauses, keep_while: Position | None
    ) -> int:
        # Counting visits every row, and most pages are asked of an index that has not changed.
        total = self._totals.get((keep_while, clauses))
        if total is None:
            total = connection.execute(f"SELECT count(*) {clauses[0]}", clauses[1]).fetchone()[0]
            if keep_while:
                kept = {key: n for key, n in list(self._totals.items()) if key[0] == keep_while}
                self._totals = {**kept, (keep_while, clauses): total}
        return int(total)


def _where(selection: Selection) -> _Clauses:
    def selected(table: str) -> str:
        roots = ", ".join("?" * len(selection.roots))
        folders = " OR ".join([f"+{table}.folder BETWEEN ? AND ?"] * len(selection.folders))
        return f"{table}.listed AND {table}.root IN ({roots}) AND ({folders or 1})"

    values = (*selection.roots, *(end for folder in selection.folders for end in _span(folder)))
    # A session that was copied or is being moved has several files, and the newest counts.
    newer = f"""SELECT 1 FROM sessions AS t INDEXED BY twins WHERE t.session_id = s.session_id
        AND (t.updated_at, t.path) > (s.updated_at, s.path) AND {selected("t")}"""
    return f"{selected('s')} AND (s.twinned = 0 OR NOT EXISTS ({newer}))", values * 2


def _span(folder: str) -> tuple[str, str]:
    return folder, folder + "\U0010ffff"


def _from_where(selection: Selection, keys: _Keys) -> _Clauses:
    where, values = _where(selection)
    if keys is None:
        return f"FROM sessions AS s INDEXED BY newest WHERE {where}", values
    source = "json_each(?) AS given CROSS JOIN sessions AS s ON s.key = given.value"
    return f"FROM {source} WHERE {where}", (json.dumps(list(keys)), *values)


def _few_in_folders(connection: sqlite3.Connection, folders: tuple[str, ...]) -> _Keys:
    """A small workspace is looked up, as going by time would pass every other project's rows."""
    query = f"SELECT key FROM sessions WHERE folder BETWEEN ? AND ? LIMIT {_FEW}"
    keys = {key for folder in folders for (key,) in connection.execute(query, _span(folder))}
    return keys if folders and len(keys) < _FEW else None


def _newest(
    connection: sqlite3.Connection,
    clauses: _Clauses,
    title_match: bool,
    after: Place | None,
    limit: int,
) -> list[tuple[Place, int]]:
    query = f"""SELECT updated_at, session_id, s.key {clauses[0]}
        AND (updated_at, session_id) < (?, ?) ORDER BY updated_at DESC, session_id DESC LIMIT ?"""
    rows = connection.execute(query, (*clauses[1], *(after[1:] if after else "~~"), limit))
    return [(Place(title_match, updated_at, name), key) for updated_at, name, key in rows]


def _match(connection: sqlite3.Connection, terms: list[Term]) -> _Matches:
    """Each word may be in another chunk, so each is looked up alone."""
    keys: set[int] = set()
    in_title: set[int] = set()
    holding: list[tuple[Term, list[int]]] = []
    query = "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?"
    number = (1 << CHUNK_BITS) - 1
    for term in terms:
        chunks = json.loads(connection.execute(query, (match_expression(term),)).fetchone()[0])
        found = {chunk >> CHUNK_BITS for chunk in chunks}
        titles = {chunk >> CHUNK_BITS for chunk in chunks if not chunk & number}
        keys, in_title = (keys & found, in_title & titles) if holding else (found, titles)
        holding.append((term, chunks))
        if not keys:
            break
    return _Matches(keys, in_title, sorted(holding, key=lambda pair: len(pair[1])))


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
    for term, chunks in matches.chunks:
        first = bisect_right(chunks, key << CHUNK_BITS)
        if first < len(chunks) and chunks[first] >> CHUNK_BITS == key:
            query = "SELECT text FROM chunks WHERE id = ?"
            for (text,) in connection.execute(query, (chunks[first],)):
                return dialog.as_line(excerpt_around(text, term))
    return None
