"""Runs a ranked search on the index."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import LRUCache

from title_lsp.protocol.results import Match
from title_lsp.search.matches import Matches
from title_lsp.search.query import FEW_WORDS, parse, word_runs
from title_lsp.search.ranking import Sessions, rank
from title_lsp.search.terms import Terms, Vocabulary
from title_lsp.store.index import queries
from title_lsp.store.index.index import Index, read_version
from title_lsp.store.index.queries import Hit, load_hits
from title_lsp.store.index.selection import Selection
from title_lsp.store.index.text.lookup import Lookup
from title_lsp.text import utf16_length

_FUSION_OFFSET = 5
_FEW_RESULTS = 3


class Start(NamedTuple):
    """Where a page starts."""

    order: int
    """Names the first page's order of results, which is used for as long as it is cached."""
    offset: int


class Found(NamedTuple):
    hits: list[tuple[Hit, list[Match]]]
    total: int
    following: Start | None
    weak: bool
    """The best session lacks much of the query."""
    few: bool


class Searcher:
    def __init__(self, index: Index) -> None:
        self._index = index
        # The caches are not thread-safe, and ranking holds the GIL anyway.
        self._lock = threading.Lock()
        self._orders = LRUCache[tuple[int, str], list[int]](8)
        # These are valid until the index changes, which is usually several keystrokes.
        self._version: object = None
        self._vocabulary = Vocabulary()
        self._selected = LRUCache[Selection, Sessions](4)

    def search(
        self,
        selection: Selection,
        query: str,
        start: Start | None,
        limit: int,
        wordings: Sequence[str] = (),
    ) -> Found:
        """`wordings` are searched too, and their results are merged with the query's.

        A `limit` of 0 gives only the total and the flags.
        """

        def search(connection: sqlite3.Connection) -> Found:
            sessions, lookup = self._sessions(connection, selection), Lookup(connection)
            finder = Terms(lookup, self._vocabulary)
            rankings = [
                rank(finder.find(parse(text)), [*map(finder.run, word_runs(text))], sessions)
                for text in (query, *wordings)
            ]
            labelled = queries.labelled(connection, query.strip())
            order = _label_first(_fused([each.numbers for each in rankings]), labelled, sessions)
            # Scores shift with every change, so a later page would repeat rows or skip them.
            name, offset = start or (abs(hash((self._version, selection, *wordings))), 0)
            order = self._orders.get((name, query), order) if start else order
            following = Start(name, offset + limit) if offset + limit < len(order) else None
            if following and limit:
                self._orders[name, query] = order

            matches = [Matches(lookup, each.terms, each.rarities) for each in rankings]
            shown_by = _best_lists([each.numbers for each in rankings]) if wordings else {}
            hits = []
            page = [number for number in order[offset : offset + limit] if number in sessions]
            for hit in load_hits(connection, page):
                nth = shown_by.get(hit.number, 0)
                best = matches[nth].best(hit.number, rankings[nth].verbatim.get(hit.number))
                hits.append((hit, best or (_whole_label(hit) if hit.number in labelled else [])))
            is_named = bool(order) and order[0] in labelled
            weak, few = rankings[0].weak, len(order) < _FEW_RESULTS
            return Found(hits, len(order), following, weak and not is_named, few and not is_named)

        with self._lock:
            return self._index.run(search)

    def matches(self, selection: Selection, number: int, query: str) -> list[Match]:
        """How rare a word is in `selection` decides whether stepping stops at it."""

        def matches(connection: sqlite3.Connection) -> list[Match]:
            sessions, lookup = self._sessions(connection, selection), Lookup(connection)
            terms = Terms(lookup, self._vocabulary).find(parse(query))
            found = Matches(lookup, terms, [sessions.rarity(term) for term in terms])
            return found.every(number, is_sentence=max(len(terms), len(query.split())) > FEW_WORDS)

        with self._lock:
            return self._index.run(matches)

    def _sessions(self, connection: sqlite3.Connection, selection: Selection) -> Sessions:
        """Also empties the caches if the index has changed."""
        if (version := read_version(connection)) != self._version:
            self._version, self._vocabulary = version, Vocabulary()
            self._selected.clear()
        if selection not in self._selected:
            self._selected[selection] = Sessions(queries.sizes(connection, selection))
        return self._selected[selection]


def _fused(lists: list[list[int]]) -> list[int]:
    """Reciprocal rank fusion."""
    if len(lists) == 1:
        return lists[0]
    scores = defaultdict[int, float](float)
    for numbers in lists:
        for place, number in enumerate(numbers, 1):
            scores[number] += 1 / (_FUSION_OFFSET + place)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _best_lists(lists: list[list[int]]) -> dict[int, int]:
    """For each session, the list that ranks it highest."""
    places = ((place, nth, n) for nth, some in enumerate(lists) for place, n in enumerate(some))
    return {number: nth for _, nth, number in sorted(places, reverse=True)}


def _label_first(ranked: list[int], labelled: dict[int, bool], sessions: Sessions) -> list[int]:
    if not labelled:
        return ranked
    order = dict.fromkeys([*ranked, *(number for number in labelled if number in sessions)])
    return sorted(order, key=lambda number: -labelled.get(number, -1))


def _whole_label(hit: Hit) -> list[Match]:
    """The match for a label that has no words, such as an emoji."""
    label = hit.row.title or hit.label or ""
    return [{"role": "title", "text": label, "ranges": [[0, utf16_length(label)]]}]
