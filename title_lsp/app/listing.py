"""Lists, searches and reads sessions."""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, cast

from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog
from title_lsp.indexing.labels import guess_label
from title_lsp.results import DialogMessage, ListResult, ReadResult, SessionRow
from title_lsp.session import Session
from title_lsp.store.index import Damaged
from title_lsp.store.queries import Hit, Place, Selection
from title_lsp.text import safe_text

LONGEST_QUERY = 1000
MOST_ROWS = 1000
_PAGE_TEXT = 4 * 1024 * 1024
_CURSOR = re.compile(r"([01])/([\d:.TZ-]{24})/([\w.-]{1,128})", re.ASCII)


class Request(NamedTuple):
    selection: Selection
    limit: int
    query: str = ""
    cursor: str | None = None


class Listing:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # The revision is part of the cache's key: a label can change as the dialog grows.
        self._guess = lru_cache(4096)(lambda key, revision: guess_label(catalog.index, key))

    def page(self, request: Request, scanned: str | None = None) -> ListResult:
        """`scanned` names the generation of the index whose scan is over, if one may not be."""
        after = _read_cursor(request.cursor) if request.cursor else None
        try:
            page = self._catalog.queries.page(
                request.selection, request.query, after, request.limit
            )
        except Damaged:
            if scanned is None:
                raise
            return {"sessions": [], "total": 0, "indexing": True}
        agents = {hit.row.agent for hit in page.hits}
        running = {name: self._catalog.agent(name).running() for name in agents}
        result: ListResult = {
            "sessions": [self._row(hit, running[hit.row.agent]) for hit in page.hits],
            "total": page.total,
            "indexing": scanned not in (None, page.generation),
        }
        if page.more:
            result["nextCursor"] = "{:d}/{}/{}".format(*page.hits[-1].place)
        return result

    def read(self, session: Session, limit: int, cursor: str | None) -> ReadResult:
        if cursor and not re.fullmatch("[0-9]{1,12}", cursor):
            raise _bad_cursor()
        start = int(cursor or 0)
        messages: list[DialogMessage] = []
        size = 0
        for role, text in islice(self._catalog.messages(session), start, None):
            if len(messages) == limit or size > _PAGE_TEXT:
                return {"messages": messages, "nextCursor": str(start + len(messages))}
            messages.append({"role": role, "text": safe_text(text), "entry": start + len(messages)})
            size += len(text)
        return {"messages": messages}

    def _row(self, hit: Hit, running: set[str]) -> SessionRow:
        row = hit.row
        session_id = row.session_id or ""
        is_running = session_id in running
        fields = {
            "sessionId": session_id,
            "agent": row.agent,
            "cwd": row.cwd,
            "path": row.path,
            "label": row.title or hit.label or self._guess(hit.key, hit.revision),
            "title": row.title,
            "titleSource": row.source,
            "firstPrompt": row.first_prompt,
            "gitBranch": row.git_branch,
            "createdAt": row.created_at,
            "updatedAt": row.updated_at,
            "held": bool(row.held),
            "running": is_running if is_running or row.reports_running else None,
            "interactive": None if row.interactive is None else bool(row.interactive),
            "resume": self._catalog.agent(row.agent).resume_command(session_id),
            "snippet": hit.snippet,
        }
        return cast(SessionRow, {name: v for name, v in fields.items() if v is not None})


def _read_cursor(cursor: str) -> Place:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise _bad_cursor()
    return Place(match[1] == "1", match[2], match[3])


def _bad_cursor() -> Failure:
    return Failure("invalid_params", "cursor: pass the nextCursor of the page before, unchanged.")
