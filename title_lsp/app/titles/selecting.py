"""Which sessions title-all and the background refresh take."""

import time
from array import array
from collections.abc import Collection
from typing import NamedTuple

from title_lsp.app.sessions.filters import Filters
from title_lsp.errors import Failure
from title_lsp.indexing.repository import Repository
from title_lsp.session import Key
from title_lsp.store.index.rows import Row
from title_lsp.store.index.selection import Selection
from title_lsp.store.ledger.history import is_used
from title_lsp.times import epoch_time

_IS_STALE = "number IN (SELECT number FROM sessions WHERE stale)"
_QUIET_SECONDS = 5 * 60
# Older sessions are left to title-all, which states its cost first.
_MAX_REFRESH_AGE = 7 * 24 * 3600


class BacklogRequest(NamedTuple):
    filters: Filters
    sessions: Collection[tuple[str, str | None]] | None = None
    """Ids with their agents, in place of the filters. They may be hidden or headless."""
    limit: int | None = None
    redo: bool = False
    stale: bool = False
    change: str | None = None
    """The run's id, if the client chose one."""


def backlog_rows(
    repository: Repository, selection: Selection, request: BacklogRequest
) -> list[Row]:
    """The rows to title, newest first. The limit is not applied yet."""
    if request.change and is_used(repository.ledger, request.change):
        raise Failure("invalid_params", "change: this id is in use. Give each run a new one.")
    if request.sessions is None:
        rows = repository.queries.rows(selection, "interactive IS NOT 0")
        rows = [row for row in rows if row.hidden or not repeats_hidden(repository, row)]
    else:
        names = set(request.sessions)
        rows = repository.queries.rows(repository.selection())
        rows = [row for row in rows if names & {(row.key.id, row.agent), (row.key.id, None)}]
    return [row for row in rows if wants_title(row, request)]


def repeats_hidden(repository: Repository, row: Row) -> bool:
    """Whether it is a fork with no turn of its own, and so would send a hidden session's."""
    stored = repository.index.stored(*row.place) if row.fork_of else None
    if not stored or max(array("I", stored.prompts), default=-1) >= row.fork_start:
        return False
    seen, parent = set(), row.fork_of
    while parent and parent not in seen:
        seen.add(parent)
        if repository.ledger.record(key := Key(row.agent, parent)).marks.hidden:
            return True
        parent = next((copy.fork_of for copy in repository.copies(key)), None)
    return False


def wants_title(row: Row, request: BacklogRequest) -> bool:
    takes_stale = request.stale or "stale" in (request.filters.kinds or ())
    return not row.title or (request.redo and row.guessed) or (takes_stale and row.stale)


def rows_to_refresh(repository: Repository) -> list[Row]:
    oldest = epoch_time(time.time() - _MAX_REFRESH_AGE)
    selection = repository.selection()._replace(since=oldest, hidden=False)
    return [row for row in repository.queries.rows(selection, _IS_STALE) if needs_refresh(row)]


def needs_refresh(row: Row) -> bool:
    return row.stale and row.updated_at <= epoch_time(time.time() - _QUIET_SECONDS)
