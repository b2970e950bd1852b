"""Finds sessions from half-remembered words, best first."""

from title_lsp.app.listing import Listing, Request
from title_lsp.indexing.catalog import Catalog
from title_lsp.results import ListResult, MatchesResult
from title_lsp.session import Handle


class Finder:
    def __init__(self, catalog: Catalog, listing: Listing) -> None:
        self._catalog = catalog
        self._listing = listing

    def search(self, request: Request) -> ListResult:
        """The query is not blank."""
        result = self._listing.page(request._replace(pinned_first=False))
        for row in result["sessions"]:
            row["matches"] = []
        if not result["total"] and request.selection.folders:
            everywhere = request._replace(selection=request.selection._replace(folders=()), limit=1)
            result["elsewhere"] = self._listing.page(everywhere)["total"]
        return result

    def matches(self, session: Handle, query: str) -> MatchesResult:
        return {"matches": []}
