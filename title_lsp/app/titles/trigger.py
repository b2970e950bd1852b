"""Background titles: the first, when a reply arrives, and a new one for a stale title."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from title_lsp.app.cancellation import Cancelled, Token
from title_lsp.app.titles.failures import FailureLog, needs_setup, with_context
from title_lsp.app.titles.selecting import needs_refresh, repeats_hidden, rows_to_refresh
from title_lsp.app.titles.service import Generation, ModelChanged, Titles
from title_lsp.errors import Failure, ModelError
from title_lsp.indexing.ingest import SessionState
from title_lsp.indexing.repository import Repository
from title_lsp.providers.model import model_info
from title_lsp.session import Handle, Key
from title_lsp.settings import Settings
from title_lsp.store.index.rows import Row
from title_lsp.store.ledger.history import title_events
from title_lsp.tasks import spawn

# One is too few, as a first exchange is often noise.
_ATTEMPTS = 3
_FIRST_WAIT = 15.0
_MAX_WAIT = 1800.0
_MAX_RETRIES = 50
_SETTINGS_RELOAD_WAIT = 2.0
_MAX_SESSION_BYTES = 64 * 1024 * 1024


@dataclass
class _Attempts:
    empty_results: int = 0
    outages: int = 0
    wait: asyncio.TimerHandle | None = None


class Trigger:
    def __init__(
        self,
        titles: Titles,
        repository: Repository,
        failures: FailureLog,
        *,
        announce: Callable[[], Awaitable[None]],
        report: Callable[[Failure], object],
    ) -> None:
        self._titles = titles
        self._repository = repository
        self._failures = failures
        self._announce = announce
        self._report = report
        self._attempts: dict[Key, _Attempts] = {}
        self._refreshed: dict[Key, str] = {}
        """Each session's `updated_at` at its last refresh, so that it is not refreshed twice."""
        self._last_settings = titles.settings()
        self._reported = False

    async def on_reply(self, session: Handle, token: Token, *, refresh: bool = False) -> str:
        """Returns `started`, or the reason why no title is made. Call this `in_order`."""
        settings = self._current_settings()
        attempts = self._attempts.setdefault(session.key, _Attempts())

        def guard(state: SessionState, claimed: bool) -> str | None:
            if not (self._may_refresh(state) if refresh else _is_untitled(state)):
                return "has_title"
            if repeats_hidden(self._repository, state.update.row):
                return "hidden"
            is_enabled = settings.refresh_titles if refresh else settings.auto_title
            return _reason_to_skip(state, claimed, attempts, settings, is_enabled)

        try:
            generation = await self._titles.begin(session, token, guard)
        except Failure as failure:
            if failure.reason != "not_found":
                await asyncio.to_thread(self._failures.log, session.id, failure)
            return "has_title"  # A title cannot be ruled out.
        if isinstance(generation, str):
            return generation
        self.cancel_retry(session.key)
        spawn(self._attempt(generation, settings, attempts))
        return "started"

    async def try_title(self, session: Handle, *, refresh: bool = False) -> None:
        async with self._titles.in_order(session.id):
            await self.on_reply(session, Token(), refresh=refresh)

    async def refresh_one(self, takes_folder: Callable[[str], bool]) -> float:
        """Renew the newest stale title that is due. Returns the processor time spent looking."""

        def find_due() -> tuple[Row | None, float]:
            started, rows = time.thread_time(), rows_to_refresh(self._repository)
            due = (row for row in rows if tried.get(row.key) != row.updated_at)
            row = next((row for row in due if takes_folder(row.cwd)), None)
            return row, time.thread_time() - started

        self._current_settings()
        tried = self._refreshed
        row, cost = await asyncio.to_thread(find_due)
        if row:
            tried[row.key] = row.updated_at
            await self.try_title(row.handle, refresh=True)
        return cost

    def cancel_retry(self, key: Key) -> None:
        if (attempts := self._attempts.get(key)) and attempts.wait:
            attempts.wait.cancel()
            attempts.wait = None

    def _current_settings(self) -> Settings:
        """Returns the settings. If they have changed, resets the attempts of every session."""
        if (settings := self._titles.settings()) != self._last_settings:
            self._last_settings, self._reported = settings, False
            self._attempts, self._refreshed = {}, {}
        return settings

    def _may_refresh(self, state: SessionState) -> bool:
        """A title is not refreshed again after the user undid its last refresh."""
        row = state.update.row
        events = title_events(self._repository.ledger, row.key)
        background = {event.decision.id for event in events if event.is_background}
        return needs_refresh(row) and not (events and events[-1].info.undoes in background)

    async def _attempt(
        self, generation: Generation, settings: Settings, attempts: _Attempts
    ) -> None:
        try:
            await self._titles.finish(generation, settings)
        except Cancelled:
            pass
        except ModelChanged:
            self._retry(generation, attempts, _SETTINGS_RELOAD_WAIT)
        except Failure as failure:
            if failure.reason in ("empty_result", "empty_history"):
                attempts.empty_results += 1
            elif failure.reason in ("aborted", "not_found"):
                return
            else:
                self._back_off(generation, attempts, failure)
            await asyncio.to_thread(self._failures.log, generation.session.id, failure)
        else:
            self._reported = False
            await self._announce()
            await asyncio.to_thread(self._failures.clear)

    def _back_off(self, generation: Generation, attempts: _Attempts, failure: Failure) -> None:
        attempts.outages += 1
        if needs_setup(failure) and not self._reported:
            self._reported = True
            self._report(with_context("Background titles cannot be made.", failure))
        wait = _FIRST_WAIT * 2 ** min(max(attempts.outages - _ATTEMPTS, 0), 20)
        if isinstance(failure, ModelError) and failure.retry_after:
            wait = max(failure.retry_after, 1 if attempts.outages <= _ATTEMPTS else wait)
        gives_up = needs_setup(failure) or attempts.outages > _MAX_RETRIES
        self._retry(generation, attempts, min(wait, _MAX_WAIT), only_wait=gives_up)

    def _retry(
        self, generation: Generation, attempts: _Attempts, wait: float, *, only_wait: bool = False
    ) -> None:
        """Retry on a timer, as there may be no later reply to trigger a title."""

        def end_wait() -> None:
            attempts.wait = None
            if not only_wait:
                is_refresh = generation.before.title is not None
                spawn(self.try_title(generation.session, refresh=is_refresh))

        attempts.wait = asyncio.get_running_loop().call_later(wait, end_wait)


def _is_untitled(state: SessionState) -> bool:
    return not state.resolved.title and state.reading.size <= _MAX_SESSION_BYTES


def _reason_to_skip(
    state: SessionState, claimed: bool, attempts: _Attempts, settings: Settings, is_enabled: bool
) -> str | None:
    if state.resolved.cleared:
        return "cleared"
    if state.update.row.hidden:
        return "hidden"
    if claimed:
        return "in_flight"
    if attempts.empty_results >= _ATTEMPTS:
        return "attempt_cap"
    if attempts.wait and attempts.outages >= _ATTEMPTS:
        return "backing_off"
    if state.reading.summary.interactive is False or not settings.interactive:
        return "non_interactive"
    if not is_enabled:
        return "disabled"
    try:
        model_info(settings, state.update.row.agent)
    except Failure:
        return "no_fast_model"
    return None
