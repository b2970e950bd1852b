"""Puts sessions straight into a real index, for tables of cases."""

from itertools import count

from title_lsp.search.searcher import Searcher
from title_lsp.search.snippets import first_snippet
from title_lsp.store.index.index import Index
from title_lsp.store.index.queries import Queries
from title_lsp.store.index.rows import Row, Update
from title_lsp.store.index.selection import Selection

EVERY = Selection(("root",))


class Shelf:
    def __init__(self, folder):
        self.index = Index(folder)
        self.searcher, self.queries = Searcher(self.index), Queries(self.index)
        self._minutes = count()

    def put(self, name, *entries, start=0, **fields):
        """An entry is a role and a text, or the user's text. Each session is the newest so far."""
        time = f"2026-01-01T{'{:02}:{:02}'.format(*divmod(next(self._minutes), 60))}:00.000Z"
        basis = self.index.stored("root", name)
        row = basis.row if basis else Row("root", name, "qwen", name, True, updated_at=time)
        said = [("user", each) if isinstance(each, str) else each[:2] for each in entries]
        update = Update(basis, row._replace(**fields), "", 0, "", start, said, None, 0)
        assert not self.index.save([update]).conflicts
        return self.index.stored("root", name)

    def find(self, query, selection=EVERY):
        """The matches of each session that is found, best first."""
        found = self.searcher.search(selection, query, None, 1000)
        assert found.total == len(found.hits)
        return {hit.row.ref: matches for hit, matches in found.hits}

    def snippets(self, query):
        hits = self.queries.page(EVERY, query, None, 1000).hits
        return {h.row.ref: first_snippet(*h.match) if h.match else h.row.title for h in hits}


def marked(match):
    """The match's text with its ranges in brackets, cut as an editor would cut it."""
    data = match["text"].encode("utf-16-le")
    for start, end in reversed(match["ranges"]):
        data = b"[\0".join(
            [data[: 2 * start], data[2 * start : 2 * end] + b"]\0" + data[2 * end :]]
        )
    return data.decode("utf-16-le")
