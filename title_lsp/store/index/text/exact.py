"""The exact query: every word, by prefix, in a session's title or dialog."""

import sqlite3
from bisect import bisect_left

from title_lsp.store.index.text.ids import SESSION_SHIFT, Field, make_id, passage_of
from title_lsp.store.index.text.lookup import Hits, Lookup
from title_lsp.store.index.text.words import Phrase, query_phrases

_WITHIN_SESSION = (1 << SESSION_SHIFT) - 1


class ExactMatches:
    def __init__(self, connection: sqlite3.Connection, query: str) -> None:
        self._lookup = Lookup(connection)
        self.numbers: set[int] = set()
        self.in_title: set[int] = set()
        self._hits: list[tuple[Phrase, Hits]] = []
        # Each word may be in another passage, so each is looked up alone.
        for phrase in query_phrases(query):
            hits = self._lookup.phrase(phrase, prefix=True, columns="said")
            numbers = {hit >> SESSION_SHIFT for hit in hits}
            # A title has the first id of its session.
            in_title = {hit >> SESSION_SHIFT for hit in hits if not hit & _WITHIN_SESSION}
            self.numbers = self.numbers & numbers if self._hits else numbers
            self.in_title = self.in_title & in_title if self._hits else in_title
            self._hits.append((phrase, hits))
            if not self.numbers:
                break
        self._hits.sort(key=lambda pair: len(pair[1]))

    def first_match(self, number: int) -> tuple[str, Phrase] | None:
        """The rarest phrase that a session's dialog has, and the first passage with it."""
        for phrase, hits in self._hits:
            starts = (make_id(number, field) for field in (Field.USER, Field.ASSISTANT))
            firsts = [hits[at] for start in starts if (at := bisect_left(hits, start)) < len(hits)]
            own = [hit for hit in firsts if hit >> SESSION_SHIFT == number]
            if own:
                return self._lookup.passage(min(map(passage_of, own))).text, phrase
        return None
