"""The exact query: every word, by prefix, in a session's title or dialog."""

import sqlite3
from bisect import bisect_left
from itertools import repeat
from operator import rshift

from title_lsp.store.index.ids import SESSION_SHIFT, Field, make_id, passage_of
from title_lsp.store.index.lookup import read_ids
from title_lsp.store.index.packing import as_line
from title_lsp.store.index.words import Term, excerpt_around, match_expression, query_terms

_HITS = "SELECT json_group_array(rowid) FROM words WHERE said MATCH ?"
# A title's id is the first of its session.
_AFTER_TITLE = (1 << SESSION_SHIFT) - 1
_DIALOG = [make_id(0, field) for field in (Field.USER, Field.ASSISTANT)]


class ExactMatches:
    def __init__(self, connection: sqlite3.Connection, query: str) -> None:
        self._connection = connection
        self.numbers: set[int] = set()
        self.in_title: set[int] = set()
        self._hits: list[tuple[Term, list[int]]] = []
        # Each word may be in another passage, so each is looked up alone.
        for term in query_terms(query):
            hits = read_ids(connection.execute(_HITS, (match_expression(term),)))
            numbers = map(rshift, hits, repeat(SESSION_SHIFT))
            if self._hits:
                self.numbers = self.numbers.intersection(numbers)
                self.in_title = {number for number in self.in_title if _has_title(hits, number)}
            else:
                self.numbers = set(numbers)
                self.in_title = {hit >> SESSION_SHIFT for hit in hits if not hit & _AFTER_TITLE}
            self._hits.append((term, hits))
            if not self.numbers:
                break
        self._hits.sort(key=lambda pair: len(pair[1]))

    def snippet(self, number: int) -> str | None:
        """The words around an early match of the rarest term."""
        for term, hits in self._hits:
            places = []
            for field in _DIALOG:
                first = bisect_left(hits, (number << SESSION_SHIFT) + field)
                if first < len(hits) and hits[first] >> SESSION_SHIFT == number:
                    places.append(passage_of(hits[first]))
            if places:
                query = "SELECT CAST(text AS BLOB) FROM passages WHERE id = ?"
                [data] = self._connection.execute(query, (min(places),)).fetchone()
                return as_line(excerpt_around(data, term))
        return None


def _has_title(hits: list[int], number: int) -> bool:
    place = bisect_left(hits, title := make_id(number, Field.TITLE))
    return hits[place : place + 1] == [title]
