"""Finds sessions from half-remembered words, best first."""

import re

from title_lsp.app.sessions.listing import Listing, Request, bad_cursor
from title_lsp.errors import not_found
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import ListResult, MatchesResult
from title_lsp.search.searcher import Searcher, Start
from title_lsp.session import Handle

_CURSOR = re.compile("best/([0-9]{1,18})/([0-9]{1,9})")


class Finder:
    def __init__(self, repository: Repository, listing: Listing) -> None:
        self._repository = repository
        self._listing = listing
        self._searcher = Searcher(repository.index)

    def search(self, request: Request) -> ListResult:
        """The query is not blank."""
        selection, limit, query, cursor, _ = request
        start = _read_cursor(cursor) if cursor else None
        found = self._searcher.search(selection, query, start, limit)
        rows = self._listing.rows([hit for hit, _ in found.hits])
        made = [
            row["label"]
            for row, (hit, _) in zip(rows, found.hits, strict=True)
            if not (hit.label or hit.row.title)
        ]
        if query.strip().lower() in map(str.lower, made):
            # That label was made only just now, and so could not yet put its row first.
            self._listing.store_labels([hit for hit, _ in found.hits])
            found = self._searcher.search(selection, query, start, limit)
            rows = self._listing.rows([hit for hit, _ in found.hits])
        for row, (_, matches) in zip(rows, found.hits, strict=True):
            row["matches"] = matches
            if lines := [match for match in matches if "entry" in match] or matches:
                row["snippet"] = lines[0]["text"]
        result: ListResult = {"sessions": rows, "total": found.total, "indexing": False}
        if found.following:
            result["nextCursor"] = "best/{}/{}".format(*found.following)
        if not found.total and selection.folders:
            everywhere = selection._replace(folders=())
            result["elsewhere"] = self._searcher.search(everywhere, query, None, 0).total
        return result

    def matches(self, session: Handle, query: str) -> MatchesResult:
        if not (hit := self._repository.queries.hit(session.root, session.ref)):
            raise not_found(session.id)
        return {"matches": self._searcher.matches(hit.number, query)}


def _read_cursor(cursor: str) -> Start:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise bad_cursor()
    return Start(int(match[1]), int(match[2]))
