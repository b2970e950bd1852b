"""Reads words and passages from the index, within one transaction."""

import json
import sqlite3
from array import array
from collections.abc import Sequence

from title_lsp.store.index.text.packing import Passage

Hits = Sequence[int]
"""Ids, in order. See `store.index.text.ids`."""
Sizes = tuple[int, int, int]
"""A session's characters in the user's messages, the assistant's, and steps."""


class Lookup:
    """Words must come from `store.index.text.words`, so that they contain no FTS syntax."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def occurrences(self, word: str) -> Hits:
        """A hit for each time that the word is used."""
        return self._list("SELECT json_group_array(doc) FROM occurrences WHERE term = ?", word)

    def phrase(self, words: Sequence[str], *, prefix: bool = False, columns: str = "") -> Hits:
        """A hit for each passage that has the words in a row. `columns` is an FTS column filter."""
        text = f'"{" ".join(words)}"*' if prefix else f'"{" ".join(words)}"'
        query = "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?"
        return self._list(query, f"{columns}: {text}" if columns else text)

    def counts(self, words: Sequence[str]) -> dict[str, int]:
        """How often each of these words is used, if it is."""
        query = "SELECT term, cnt FROM json_each(?) CROSS JOIN vocabulary ON term = value"
        return dict(self._connection.execute(query, (json.dumps(words),)))

    def words_from(self, prefix: str) -> dict[str, int]:
        """The words with this prefix, and how often each is used."""
        query = "SELECT json_group_object(term, cnt) FROM vocabulary WHERE term >= ? AND term <= ?"
        found = self._connection.execute(query, (prefix, prefix + "\U0010ffff")).fetchone()
        return dict(json.loads(found[0]))

    def passages(self, start: int, end: int) -> dict[int, Passage]:
        query = "SELECT id, text, first, entries, repeated FROM passages WHERE id >= ? AND id < ?"
        return {row[0]: Passage(*row[1:]) for row in self._connection.execute(query, (start, end))}

    def passage(self, place: int) -> Passage:
        return self.passages(place, place + 1)[place]

    def _list(self, query: str, value: str) -> Hits:
        """Hits are cached, and an array takes a fifth of a list's memory."""
        return array("q", read_ids(self._connection.execute(query, (value,))))


def read_ids(found: sqlite3.Cursor) -> list[int]:
    """One JSON array is many times as fast to fetch as a row for each id."""
    import msgspec  # Three times as fast at this as `json`, but `list` need not import it.

    ids: list[int] = msgspec.json.decode(found.fetchone()[0])
    return ids
