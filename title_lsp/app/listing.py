"""Lists sessions by date, and makes the rows that every result shows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, cast

from title_lsp.app.titles.holding import Holds
from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog, not_found
from title_lsp.indexing.labels import guess_label
from title_lsp.results import ListResult, SessionRow
from title_lsp.session import Handle
from title_lsp.store.queries import Hit, Order
from title_lsp.store.selection import Selection
from title_lsp.text import safe_line

_CURSOR = re.compile(r"([0-3])/([\d:.TZ-]{24})/([\w.-]{1,128})/([\w.-]{1,64})", re.ASCII)


class Request(NamedTuple):
    selection: Selection
    limit: int
    query: str = ""
    cursor: str | None = None
    pinned_first: bool = False


class Listing:
    """Its results say `indexing: false`. Only the library knows whether a scan is under way."""

    def __init__(self, catalog: Catalog, holds: Holds) -> None:
        self._catalog = catalog
        self._holds = holds
        # Some sources open their store for this. The revision is only part of the cache's key.
        self._launch = lru_cache(2048)(
            lambda session, revision: catalog.source(session.root).launch(session, session.cwd)
        )

    def page(self, request: Request) -> ListResult:
        selection, limit, query, cursor, pinned_first = request
        after = _read_cursor(cursor) if cursor else None
        page = self._catalog.queries.page(selection, query, after, limit, pinned_first=pinned_first)
        result: ListResult = {
            "sessions": self.rows(page.hits),
            "total": page.total,
            "indexing": False,
        }
        if page.last:
            result["nextCursor"] = "/".join(map(str, page.last))
        return result

    def row(self, session: Handle) -> SessionRow:
        with suppress(Failure):
            self._catalog.look(session)
        if not (hit := self._catalog.queries.hit(session.root, session.ref)):
            raise not_found(session.id)
        return self.rows([hit])[0]

    def rows(self, hits: Sequence[Hit]) -> list[SessionRow]:
        catalog = self._catalog
        running = {root: catalog.source(root).running() for root in {hit.row.root for hit in hits}}
        unlabelled = [hit for hit in hits if not (hit.row.title or hit.label)]
        labels = {hit.number: guess_label(catalog.index, hit.number) for hit in unlabelled}
        if made := [(labels[hit.number], hit.number, hit.revision) for hit in unlabelled]:
            # A full disk must not stop a list.
            with suppress(Failure):
                catalog.index.store_labels(made)
        return [self._row(hit, labels.get(hit.number), running[hit.row.root]) for hit in hits]

    def _row(self, hit: Hit, label: str | None, running: set[str]) -> SessionRow:
        row, session = hit.row, hit.row.handle
        source = self._catalog.source(row.root)
        is_running = session.id in running
        launch = self._launch(session, hit.revision)
        fields = {
            "sessionId": session.id,
            "agent": row.agent,
            "cwd": shown_path(row.cwd),
            "path": shown_path(row.path),
            "label": row.title or hit.label or label,
            "title": row.title,
            "titleSource": row.source,
            "firstPrompt": row.first_prompt,
            "gitBranch": row.git_branch,
            "createdAt": row.created_at,
            "updatedAt": row.updated_at,
            "held": bool(row.held),
            "heldReason": self._holds.reason(row) if row.held else None,
            "running": is_running if is_running or row.reports_running else None,
            "interactive": None if row.interactive is None else bool(row.interactive),
            "resume": launch.argv if launch and all(map(str.isprintable, launch.argv)) else None,
            "pinned": bool(row.pinned) or None,
            "hidden": bool(row.hidden) or None,
            "kept": bool(row.kept) or None,
            "archived": bool(row.archived) or None,
            "expiresAt": source.expiry(session, row.updated_at),
            "snippet": hit.snippet,
        }
        return cast(SessionRow, {name: v for name, v in fields.items() if v is not None})


def shown_path(path: str) -> str:
    return path if path.isprintable() else safe_line(path)


def _read_cursor(cursor: str) -> Order:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise bad_cursor()
    return Order(int(match[1]), match[2], match[3], match[4])


def bad_cursor() -> Failure:
    return Failure("invalid_params", "cursor: pass the nextCursor of the page before, unchanged.")
