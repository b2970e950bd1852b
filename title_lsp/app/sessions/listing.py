"""Lists sessions by date, and makes the rows that every result shows."""

import posixpath
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import cast

from title_lsp.app.titles.backoff import Backoff
from title_lsp.errors import Failure, not_found
from title_lsp.indexing.labels import guess_label
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import ListResult, SessionRow
from title_lsp.search.snippets import first_snippet
from title_lsp.session import Handle
from title_lsp.store.index.queries import Hit, Order
from title_lsp.store.index.rows import Row
from title_lsp.store.index.selection import Selection
from title_lsp.text import safe_line

_SETTINGS_SECONDS = 10
_CURSOR = re.compile(r"([0-3])/([\d:.TZ-]{24})/([\w.-]{1,128})/([\w.-]{1,64})", re.ASCII)


class Listing:
    def __init__(self, repository: Repository, backoff: Backoff) -> None:
        self._repository = repository
        self._backoff = backoff
        self.stores_labels = False
        """Only commands store them. A server's list would have to wait for its indexer's lock."""
        # `revision` and `period` only serve as parts of the cache keys.
        self._label = lru_cache(4096)(
            lambda number, revision: guess_label(repository.index, number)
        )
        self._cached_fields = lru_cache(1024)(lambda row, revision, period: self._fields(row))

    def page(
        self,
        selection: Selection,
        query: str,
        limit: int,
        cursor: str | None,
        *,
        pinned_first: bool,
    ) -> ListResult:
        after = _read_cursor(cursor) if cursor else None
        page = self._repository.queries.page(
            selection, query, after, limit, pinned_first=pinned_first
        )
        result: ListResult = {
            "sessions": self.rows(page.hits),
            "total": page.total,
            "indexing": False,
        }
        if query.strip():
            for row, hit in zip(result["sessions"], page.hits, strict=True):
                if snippet := (hit.match and first_snippet(*hit.match)) or hit.row.title:
                    row["snippet"] = snippet
        if page.last:
            result["nextCursor"] = "/".join(map(str, page.last))
        return result

    def row(self, session: Handle) -> SessionRow:
        with suppress(Failure):
            self._repository.look(session)
        if not (hit := self._repository.queries.hit(session.root, session.ref)):
            raise not_found(session.id)
        return self.rows([hit])[0]

    def rows(self, hits: Sequence[Hit]) -> list[SessionRow]:
        sources = {hit.row.root: self._repository.source(hit.row.root) for hit in hits}
        running = {root: source.running() for root, source in sources.items()}
        statuses = {root: source.status() for root, source in sources.items() if running[root]}
        if self.stores_labels:
            self.store_labels(hits)
        period = time.monotonic() // _SETTINGS_SECONDS
        rows = []
        for row, number, revision, label, _ in hits:
            fields = {**self._cached_fields(row, revision, period)}
            fields["label"] = row.title or label or self._label(number, revision)
            is_running = row.session_id in running[row.root]
            if is_running or row.reports_running:
                fields["running"] = is_running
            if is_running and (status := statuses[row.root].get(row.key.id)):
                fields["status"] = status
            if row.unwritten:
                fields["heldReason"] = self._backoff.reason(row)
            rows.append(cast(SessionRow, fields))
        return rows

    def store_labels(self, hits: Sequence[Hit]) -> None:
        missing = [(hit.number, hit.revision) for hit in hits if not (hit.row.title or hit.label)]
        if missing:
            # A full disk must not stop a list.
            with suppress(Failure):
                self._repository.index.store_labels(
                    [(self._label(*each), *each) for each in missing]
                )

    def _fields(self, row: Row) -> dict[str, object]:
        """The fields that change only with the row or the agent's settings. Some read a file."""
        source, session = self._repository.source(row.root), row.handle
        launch = source.launch(session, row.cwd)
        can_resume = self._repository.can_resume_kept(row.key) if row.kept else launch
        can_fork = can_resume and source.info.fork
        can = {"resume": can_resume, "fork": can_fork, "continue": row.turns}
        fields = {
            "sessionId": session.id,
            "agent": row.agent,
            "cwd": shown_path(row.cwd),
            "project": shown_path(posixpath.basename(row.repository) or row.repository),
            "projectPath": shown_path(row.repository) if "/" in row.repository else None,
            "path": shown_path(row.path),
            "label": "",
            "title": row.title,
            "titleSource": row.source,
            "firstPrompt": row.first_prompt,
            "gitBranch": row.git_branch,
            "createdAt": row.created_at,
            "updatedAt": row.updated_at,
            "turns": row.turns,
            "held": row.unwritten,
            "stale": bool(row.stale) or None,
            "can": [action for action, works in can.items() if works],
            "forkOf": row.fork_of,
            "continuedFrom": row.continued_id
            and {"sessionId": row.continued_id, "agent": row.continued_agent},
            "interactive": None if row.interactive is None else bool(row.interactive),
            "resume": launch.argv if launch and all(map(str.isprintable, launch.argv)) else None,
            "pinned": bool(row.pinned) or None,
            "hidden": bool(row.hidden) or None,
            "kept": bool(row.kept) or None,
            "archived": bool(row.archived) or None,
            "expiresAt": source.expiry(session, row.updated_at, row.retention),
        }
        return {name: value for name, value in fields.items() if value is not None}


def shown_path(path: str) -> str:
    return path if path.isprintable() else safe_line(path)


def _read_cursor(cursor: str) -> Order:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise bad_cursor()
    return Order(int(match[1]), match[2], match[3], match[4])


def bad_cursor() -> Failure:
    return Failure("invalid_params", "cursor: pass the nextCursor of the page before, unchanged.")
