"""Runs a ranked search on the index."""

import sqlite3
from typing import NamedTuple

from title_lsp.protocol.results import Match
from title_lsp.search.matches import Matches
from title_lsp.search.query import parse
from title_lsp.search.ranking import Sessions, rank
from title_lsp.search.recent import Recent
from title_lsp.search.terms import Terms, Vocabulary
from title_lsp.store.index import queries
from title_lsp.store.index.index import Index, read_position
from title_lsp.store.index.lookup import Lookup
from title_lsp.store.index.queries import Hit, load_hits
from title_lsp.store.index.rows import Position
from title_lsp.store.index.selection import Selection
from title_lsp.text import utf16_length

_SELECTIONS_KEPT = 2
_ORDERS_KEPT = 8


class Start(NamedTuple):
    """Where a page starts: in the order that the index gave at this change, while that is known."""

    sequence: int
    offset: int


class Found(NamedTuple):
    hits: list[tuple[Hit, list[Match]]]
    total: int
    following: Start | None


class _Memory:
    """What holds until the index changes, and so from one keystroke to the next."""

    def __init__(self, position: Position) -> None:
        self.position = position
        self.vocabulary = Vocabulary()
        self.sessions = Recent[Sessions](_SELECTIONS_KEPT)


class Searcher:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._memory = _Memory(Position("", 0))
        self._orders = Recent[list[int]](_ORDERS_KEPT)

    def search(self, selection: Selection, query: str, start: Start | None, limit: int) -> Found:
        def search(connection: sqlite3.Connection) -> Found:
            memory, lookup = self._recall(connection), Lookup(connection)
            position = memory.position
            sessions = memory.sessions.recall(
                selection, lambda: Sessions(queries.sizes(connection, selection))
            )
            terms = Terms(lookup, memory.vocabulary).find(parse(query))
            ranking = rank(terms, sessions)
            labelled = queries.labelled(connection, query.strip())
            sequence, offset = start or (position.sequence, 0)
            ranked = _label_first(ranking.numbers, labelled, sessions)
            # Scores shift with every change, and a later page would repeat rows or skip them.
            asked = position.generation, sequence, selection, query
            order = self._orders.recall(asked, lambda: ranked) if start else ranked
            following = Start(sequence, offset + limit) if offset + limit < len(order) else None
            if following:
                self._orders.keep(asked, order)
            matches = Matches(lookup, terms, ranking.rarities)
            hits = []
            page = [number for number in order[offset : offset + limit] if number in sessions]
            for number, hit in zip(page, load_hits(connection, page), strict=True):
                best = matches.best(number, ranking.holdings.get(number))
                hits.append((hit, _whole_label(hit) if number in labelled and not best else best))
            return Found(hits, len(order), following)

        return self._index.run(search)

    def matches(self, number: int, query: str) -> list[Match]:
        def matches(connection: sqlite3.Connection) -> list[Match]:
            lookup = Lookup(connection)
            terms = Terms(lookup, self._recall(connection).vocabulary).find(parse(query))
            return Matches(lookup, terms, [term.weight for term in terms]).every(number)

        return self._index.run(matches)

    def _recall(self, connection: sqlite3.Connection) -> _Memory:
        memory, position = self._memory, read_position(connection)
        if memory.position != position:
            self._memory = memory = _Memory(position)
        return memory


def _label_first(ranked: list[int], labelled: dict[int, bool], sessions: Sessions) -> list[int]:
    if not labelled:
        return ranked
    order = dict.fromkeys([*ranked, *(number for number in labelled if number in sessions)])
    return sorted(order, key=lambda number: -labelled.get(number, -1))


def _whole_label(hit: Hit) -> list[Match]:
    """For a label with no word in it."""
    label = hit.row.title or hit.label or ""
    return [{"role": "title", "text": label, "ranges": [[0, utf16_length(label)]]}]
