"""Lists and searches sessions, and explains a result that is empty."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache

from title_lsp.app.sessions import filters as filtering
from title_lsp.app.sessions.filters import EVERYTHING, Filters, take_filter_words
from title_lsp.app.sessions.listing import Listing, bad_cursor
from title_lsp.errors import Failure, not_found
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import ListResult, MatchesResult
from title_lsp.session import Handle
from title_lsp.settings import Settings
from title_lsp.store.index.selection import Selection

# A plain list must not wait for the imports of ranking, asyncio and the models.
if TYPE_CHECKING:
    from title_lsp.providers.pool import ModelPool
    from title_lsp.search.searcher import Searcher

_CURSOR = re.compile("(best|reworded)/([0-9]{1,20})/([0-9]{1,9})")
_HASH = re.compile("[0-9a-fA-F]{7,64}")
_LABELS_SAMPLED = 200


class Reworded(NamedTuple):
    """The model's wordings of a query, or a note on why there are none."""

    queries: Sequence[str] = ()
    by: str = ""
    note: str = ""


class PageRequest(NamedTuple):
    filters: Filters
    query: str
    limit: int
    cursor: str | None = None
    pinned_first: bool = False
    reworded: Reworded | None = None


class Finder:
    """Its results say `indexing: false`. Only the library knows whether a scan is under way."""

    def __init__(
        self,
        repository: Repository,
        listing: Listing,
        select: Callable[[Filters], Selection],
        settings: Callable[[], Settings],
    ) -> None:
        self._repository, self._listing = repository, listing
        self._select, self._settings = select, settings
        self._reworded = LRUCache[tuple[str, str | None], Reworded](32)
        self._lock = threading.Lock()

    def by_date(self, request: PageRequest) -> ListResult:
        """The query is matched exactly."""
        return self._with_hints(self._listed, request, [])

    def best_first(self, request: PageRequest, *, filter_words: bool) -> ListResult:
        """Lists by date if the query has no words."""
        hints: list[str] = []
        if filter_words:
            query, filters, hints = take_filter_words(request.query, request.filters)
            request = request._replace(query=query, filters=filters)
        page = self._ranked if request.query.strip() else self._listed
        result = self._with_hints(page, request, hints)
        if not result["total"] and _HASH.fullmatch(request.query.strip()):
            # A session shows a commit's short hash, so the whole one is not in its text.
            by_commit = request.filters._replace(commit=request.query.strip())
            made = self._listed(self._select(by_commit), request._replace(query="", cursor=None))
            for row in made["sessions"]:
                row["matches"] = []
            result = made if made["total"] else result
        is_search = request.query.strip() or request.filters.file or request.filters.commit
        if is_search and not result["total"] and (here := self._select(request.filters)).folders:
            result["elsewhere"] = _count(page, request, here._replace(folders=(), repositories=()))
        return result

    async def reword(self, query: str, pool: "ModelPool", *, filter_words: bool) -> Reworded | None:
        """Asks the model once for each query. None if the query has only filters."""
        import asyncio

        from title_lsp.search.rewording import reword

        query = _words_of(query, filter_words)
        if not query:
            return None
        if known := self._known_wordings(query):
            return known
        settings = self._settings()
        scripts, agent = await asyncio.to_thread(self._scripts_and_agent)
        try:
            reworded = Reworded(*await reword(pool, query, settings, scripts=scripts, agent=agent))
        except Failure as failure:
            return Reworded(note=f"The query was not reworded. {failure}")
        with self._lock:
            self._reworded[query, settings.fast_model] = reworded
        return reworded

    def matches(self, session: Handle, query: str, *, filter_words: bool) -> MatchesResult:
        self._repository.look(session)
        if not (hit := self._repository.queries.hit(session.root, session.ref)):
            raise not_found(session.id)
        query, everything = _words_of(query, filter_words), self._select(EVERYTHING)
        # A session that was found only by a rewording has none of the query's own words.
        queries = [query, *(self._known_wordings(query) or Reworded()).queries]
        found = (self._searcher.matches(everything, hit.number, each) for each in queries)
        return {"matches": next(filter(None, found), [])}

    @cached_property
    def _searcher(self) -> "Searcher":
        from title_lsp.search.searcher import Searcher

        return Searcher(self._repository.index)

    def _known_wordings(self, query: str) -> Reworded | None:
        with self._lock:
            return self._reworded.get((query.strip(), self._settings().fast_model))

    def _scripts_and_agent(self) -> tuple[list[str], str | None]:
        """The sessions' writing systems, and the most used agent that can act as a model."""
        from title_lsp.providers.targets import AGENTS
        from title_lsp.titling.answers.scripts import main_scripts

        queries, everything = self._repository.queries, self._select(EVERYTHING)
        rows = [hit.row for hit in queries.page(everything, "", None, _LABELS_SAMPLED).hits]
        agents = (name for name in queries.values(everything, "agent") if name in AGENTS)
        return main_scripts(row.first_prompt or row.title or "" for row in rows), next(agents, None)

    def _with_hints(self, page: "_Pager", request: PageRequest, hints: list[str]) -> ListResult:
        selection = self._select(request.filters)
        result = page(selection, request)
        hints = [*hints, *filtering.agent_hints(self._repository, request.filters)]
        if not result["total"]:
            hints += filtering.empty_hints(self._repository, selection)
            hidden = selection._replace(hidden=True)
            if selection.hidden is False and (count := _count(page, request, hidden)):
                result["hidden"] = count
        if "hint" in result:
            hints.append(result["hint"])
        if hints:
            result["hint"] = " ".join(dict.fromkeys(hints))
        return result

    def _listed(self, selection: Selection, request: PageRequest) -> ListResult:
        page = request.query, request.limit, request.cursor
        return self._listing.page(selection, *page, pinned_first=request.pinned_first)

    def _ranked(self, selection: Selection, request: PageRequest) -> ListResult:
        from title_lsp.search.searcher import Start

        query, limit, cursor = request.query, request.limit, request.cursor
        position = _CURSOR.fullmatch(cursor or "")
        if cursor and not position:
            raise bad_cursor()
        start = Start(int(position[2]), int(position[3])) if position else None
        was_reworded = position and position[1] == "reworded"
        reworded = self._known_wordings(query) if was_reworded else request.reworded
        wordings = reworded.queries if reworded else ()
        found = self._searcher.search(selection, query, start, limit, wordings)
        hits = [hit for hit, _ in found.hits]
        rows = self._listing.rows(hits)
        pairs = zip(rows, hits, strict=True)
        new_labels = [
            row["label"].lower() for row, hit in pairs if not (hit.label or hit.row.title)
        ]
        if query.strip().lower() in new_labels:
            # That label was not indexed yet, so it could not put its row first.
            self._listing.store_labels(hits)
            found = self._searcher.search(selection, query, start, limit, wordings)
            rows = self._listing.rows([hit for hit, _ in found.hits])
        for row, (_, matches) in zip(rows, found.hits, strict=True):
            row["matches"] = matches
            if lines := [match for match in matches if "entry" in match] or matches:
                row["snippet"] = lines[0]["text"]
        result: ListResult = {"sessions": rows, "total": found.total, "indexing": False}
        if found.following:
            kind = "reworded" if wordings else "best"
            result["nextCursor"] = "{}/{}/{}".format(kind, *found.following)
        if reworded and wordings:
            result["queries"], result["rewordedBy"] = list(wordings), reworded.by
        elif reworded:
            result["note"] = reworded.note
        elif (found.weak or found.few) and not cursor and _can_reword(self._settings()):
            result["suggestReword"] = True
        # Other sessions have some words of almost any sentence, so the result is rarely empty.
        may_hide_best = rows and found.weak and not cursor and selection.hidden is False
        hidden = selection._replace(hidden=True)
        if may_hide_best and not self._searcher.search(hidden, query, None, 0).weak:
            result["hint"] = "A hidden session matches better. Add is:hidden to list it."
        return result


def _words_of(query: str, filter_words: bool) -> str:
    return take_filter_words(query, EVERYTHING)[0] if filter_words else query.strip()


def _can_reword(settings: Settings) -> bool:
    if settings.fast_model in (None, "builtin"):
        return False
    from title_lsp.search.rewording import can_reword

    return can_reword(settings)


_Pager = Callable[[Selection, PageRequest], ListResult]


def _count(page: _Pager, request: PageRequest, selection: Selection) -> int:
    return page(selection, request._replace(limit=1, cursor=None))["total"]
