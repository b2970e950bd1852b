"""Lists the index by date, with or without an exact query."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import Literal, NamedTuple

from title_lsp.store.index.index import Index, read_position
from title_lsp.store.index.rows import ROW_COLUMNS, Event, Position, Row
from title_lsp.store.index.selection import OWN_EVENT, Clauses, Selection, span, where
from title_lsp.store.index.text.exact import ExactMatches
from title_lsp.store.index.text.lookup import Sizes, read_ids
from title_lsp.store.index.text.words import Phrase

_FEW = 500


class Order(NamedTuple):
    """A row's sort key. Lists are in descending order."""

    tier: int
    """The sum of 2 for being pinned, if those go first, and 1 for a match in the title."""
    updated_at: str
    session_id: str
    agent: str


class Hit(NamedTuple):
    row: Row
    number: int
    revision: int
    label: str | None
    match: tuple[str, Phrase] | None = None
    """For an exact query: a passage of the dialog, and the phrase that is in it."""


class Page(NamedTuple):
    hits: list[Hit]
    total: int
    last: Order | None
    """Where the next page starts, if there is one."""
    generation: str


class _Tier(NamedTuple):
    rank: int
    selection: Selection
    numbers: set[int] | None
    """The sessions to choose from. None is all."""

    @property
    def many(self) -> set[int] | None:
        """The numbers, if they are too many to look up. A scan by time then soon fills a page."""
        return self.numbers if self.numbers and len(self.numbers) > _FEW else None


class Queries:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._selected: dict[tuple[Position, Selection], set[int]] = {}

    def page(
        self,
        selection: Selection,
        query: str,
        after: Order | None,
        limit: int,
        *,
        pinned_first: bool = False,
    ) -> Page:
        def read(connection: sqlite3.Connection) -> Page:
            position = read_position(connection)
            exact = ExactMatches(connection, query) if query.strip() else None
            total, found = 0, list[tuple[Order, int]]()
            for tier in _tiers(connection, selection, exact, pinned_first):
                total += self._count(connection, tier, position)
                if len(found) <= limit and (not after or tier.rank <= after.tier):
                    start = after if after and after.tier == tier.rank else None
                    found += _newest(connection, tier, start, limit + 1)
            hits = load_hits(connection, [number for _, number in found[:limit]])
            if exact:
                hits = [hit._replace(match=exact.first_match(hit.number)) for hit in hits]
            last = found[limit - 1][0] if len(found) > limit else None
            return Page(hits, total, last, position.generation)

        return self._index.run(read)

    def hit(self, root: str, ref: str) -> Hit | None:
        def read(connection: sqlite3.Connection) -> Hit | None:
            query = "SELECT number FROM sessions WHERE root = ? AND ref = ?"
            found = connection.execute(query, (root, ref)).fetchone()
            return load_hits(connection, found)[0] if found else None

        return self._index.run(read)

    def session_ids(self, selection: Selection) -> list[str]:
        condition, values = where(selection)
        query = f"SELECT session_id FROM sessions AS s WHERE {condition} ORDER BY session_id"
        return [session_id for (session_id,) in self._index.select(query, *values)]

    def rows(self, selection: Selection, condition: str = "1", *arguments: object) -> list[Row]:
        """Listed rows that meet an SQL condition, newest first."""
        selected, values = where(selection)
        query = f"""SELECT {ROW_COLUMNS} FROM sessions AS s WHERE {selected} AND ({condition})
            ORDER BY +updated_at DESC, session_id DESC"""
        return [Row(*row) for row in self._index.select(query, *values, *arguments)]

    def unwritten(self, selection: Selection) -> list[Row]:
        return self.rows(selection, "held OR local")

    def held(self, selection: Selection) -> list[Row]:
        held = "SELECT number FROM sessions WHERE held"
        # This is polled, and usually there is none.
        is_any = self._index.select(f"{held} LIMIT 1")
        return self.rows(selection, f"number IN ({held})") if is_any else []

    def pinned(self, selection: Selection) -> list[Row]:
        return self.rows(selection, "number IN (SELECT number FROM sessions WHERE pinned)")

    def starting_with(self, selection: Selection, prefix: str) -> list[Row]:
        return self.rows(selection, "session_id >= ? AND session_id < ?", prefix, prefix + "\x7f")

    def titled(self, selection: Selection, title: str) -> list[Row]:
        # SQLite's NOCASE folds only ASCII.
        rows = self.rows(selection, "length(title) = ?", len(title))
        return [row for row in rows if (row.title or "").casefold() == title.casefold()]

    def events(self, selection: Selection) -> list[tuple[Hit, list[Event]]]:
        """The selected sessions, oldest first, with the events that they did not inherit."""

        def read(connection: sqlite3.Connection) -> list[tuple[Hit, list[Event]]]:
            query = f"""SELECT e.entry, e.role, e.time, e.text, e.key FROM sessions AS s
                JOIN events AS e USING (number) WHERE number = ? AND {OWN_EVENT} ORDER BY e.entry"""
            hits = load_hits(connection, list(sizes(connection, selection)))
            return [(hit, connection.execute(query, (hit.number,)).fetchall()) for hit in hits]

        return self._index.run(read)

    def values(
        self, selection: Selection, column: Literal["agent", "git_branch", "repository"]
    ) -> list[str]:
        """The values in a column, the most frequent first."""
        condition, values = where(selection)
        query = f"""SELECT {column} FROM sessions AS s WHERE {condition} AND {column} NOT NULL
            GROUP BY 1 ORDER BY count(*) DESC"""
        return [value for (value,) in self._index.select(query, *values)]

    def copies(self, roots: tuple[str, ...], session_id: str, agent: str | None) -> list[Row]:
        """Every copy of a session, listed or not, the one to show first."""
        query = f"SELECT {ROW_COLUMNS} FROM sessions WHERE session_id = ?"
        rows = [Row(*row) for row in self._index.select(query, session_id)]
        rows = [row for row in rows if row.root in roots and agent in (None, row.agent)]
        return sorted(rows, key=lambda row: (row.listed, row.rank), reverse=True)

    def count_copies(self, roots: tuple[str, ...]) -> int:
        query = "SELECT root, count(*) FROM sessions WHERE listed GROUP BY root"
        return sum(n for root, n in self._index.select(query) if root in roots)

    def skipped(self, root: str) -> Counter[str]:
        query = "SELECT skipped, count(*) FROM sessions WHERE root = ? AND NOT listed GROUP BY 1"
        return Counter({why: n for why, n in self._index.select(query, root) if why})

    def _count(self, connection: sqlite3.Connection, tier: _Tier, position: Position) -> int:
        if tier.many:
            return len(tier.many & self._numbers(connection, tier.selection, position))
        if tier.numbers is None and tier.selection.is_tallied:
            return _tallied(connection, tier.selection)
        return _value(connection, "SELECT count(*) {}", _from_where(tier))

    def _numbers(
        self, connection: sqlite3.Connection, selection: Selection, position: Position
    ) -> set[int]:
        """Every selected session. The last result is cached, since each keystroke asks again."""
        if (numbers := self._selected.get((position, selection))) is None:
            source, values = _from_where(_Tier(0, selection, None))
            query = f"SELECT json_group_array(number) {source}"
            numbers = set(read_ids(connection.execute(query, values)))
            self._selected = {(position, selection): numbers}
        return numbers


def _tallied(connection: sqlite3.Connection, selection: Selection) -> int:
    """The total from stored counts. With 50,000 sessions, counting rows is 90% of a page's time."""
    copies = where(selection, every_copy=True)
    twins = "SELECT count(*) FROM sessions AS s INDEXED BY twinned WHERE s.twinned AND {}"
    outranked = _value(connection, twins, copies) - _value(connection, twins, where(selection))
    return _value(connection, "SELECT total(rows) FROM tallies AS s WHERE {}", copies) - outranked


def _value(connection: sqlite3.Connection, query: str, clauses: Clauses) -> int:
    return int(connection.execute(query.format(clauses[0]), clauses[1]).fetchone()[0])


def sizes(connection: sqlite3.Connection, selection: Selection) -> dict[int, Sizes]:
    """The text sizes of every selected session, the oldest first."""
    few = _few_in_folders(connection, selection)
    source, values = _from_where(_Tier(0, selection, few), "LEFT JOIN sizes USING (number)")
    query = f"""SELECT number, ifnull(user, 0), ifnull(assistant, 0), ifnull(steps, 0) {source}
        ORDER BY updated_at, session_id, agent"""
    return {row[0]: row[1:] for row in connection.execute(query, values)}


def labelled(connection: sqlite3.Connection, label: str) -> dict[int, bool]:
    """The sessions that show this label, ignoring case, and whether the case matches too."""
    query = """SELECT number, coalesce(title, label) = :label FROM sessions
        WHERE coalesce(title, label) = :label COLLATE NOCASE"""
    return dict(connection.execute(query, {"label": label}))


def load_hits(connection: sqlite3.Connection, numbers: Sequence[int]) -> list[Hit]:
    query = f"""SELECT {ROW_COLUMNS}, number, revision, label
        FROM (SELECT value FROM json_each(?)) CROSS JOIN sessions ON number = value"""
    rows = connection.execute(query, (json.dumps(numbers),))
    hits = {row[-3]: Hit(Row._make(row[:-3]), *row[-3:]) for row in rows}
    return [hits[number] for number in numbers]


def _tiers(
    connection: sqlite3.Connection,
    selection: Selection,
    exact: ExactMatches | None,
    pinned_first: bool,
) -> list[_Tier]:
    if exact:
        tiers = [
            _Tier(1, selection, exact.in_title),
            _Tier(0, selection, exact.numbers - exact.in_title),
        ]
    else:
        tiers = [_Tier(0, selection, _few_in_folders(connection, selection))]
    if not pinned_first or selection.pinned is not None:
        return tiers
    pins = {number for (number,) in connection.execute("SELECT number FROM sessions WHERE pinned")}
    first = [
        _Tier(rank + 2, selection, pins if some is None else pins & some) for rank, _, some in tiers
    ]
    return first + [tier._replace(selection=selection._replace(pinned=False)) for tier in tiers]


def _from_where(tier: _Tier, join: str = "") -> Clauses:
    """The caller must still filter by `tier.many`."""
    condition, values = where(tier.selection)
    if tier.numbers is None or tier.many:
        return f"FROM sessions AS s INDEXED BY newest {join} WHERE {condition}", values
    given = json.dumps(list(tier.numbers))
    source = "json_each(?) AS given CROSS JOIN sessions AS s ON s.number = given.value"
    return f"FROM {source} {join} WHERE {condition}", (given, *values)


def _few_in_folders(connection: sqlite3.Connection, selection: Selection) -> set[int] | None:
    """The sessions of a small workspace. A scan by time would visit all other projects' rows."""
    folders = selection.under or (() if selection.repositories else selection.folders)
    query = f"SELECT number FROM sessions WHERE folder BETWEEN ? AND ? LIMIT {_FEW}"
    numbers = {n for folder in folders for (n,) in connection.execute(query, span(folder))}
    return numbers if folders and len(numbers) < _FEW else None


def _newest(
    connection: sqlite3.Connection, tier: _Tier, after: Order | None, limit: int
) -> list[tuple[Order, int]]:
    (source, values), many = _from_where(tier), tier.many
    if after:
        source += " AND (updated_at, session_id, agent) < (?, ?, ?)"
        values += after.updated_at, after.session_id, after.agent
    query = f"""SELECT updated_at, session_id, agent, number {source}
        ORDER BY updated_at DESC, session_id DESC, agent DESC LIMIT {-1 if many else limit:d}"""
    with closing(connection.execute(query, values)) as rows:
        chosen = islice((row for row in rows if not many or row[-1] in many), limit)
        return [(Order(tier.rank, *order), number) for *order, number in chosen]
