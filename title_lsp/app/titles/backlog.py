"""Titles the untitled sessions, newest first."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence

from title_lsp.app.cancellation import Token
from title_lsp.app.titles.debug_log import log_failure
from title_lsp.app.titles.naming import Namer
from title_lsp.errors import Failure, ModelError
from title_lsp.indexing.catalog import Catalog, session_of
from title_lsp.indexing.ingest import Reading
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.results import TitleAllResult
from title_lsp.session import Session
from title_lsp.store.queries import Selection

_FAILURES_IN_A_ROW = 5
_LONGEST_PAUSE = 300
_REFUSED = (401, 402)
_RATE_LIMITED = 429
_OVERLOADED = (503, 529)


def untitled_sessions(
    catalog: Catalog, selection: Selection, *, redo: bool, limit: int | None
) -> list[Session]:
    rows = catalog.queries.untitled(selection, or_guessed=redo)
    return [session_of(row) for row in rows[:limit]]


class Backlog:
    """One run. What it titled stays titled, so the next run goes on from there."""

    def __init__(
        self,
        catalog: Catalog,
        namer: Namer,
        sessions: Sequence[Session],
        *,
        redo: bool,
        progress: Callable[[int], object],
    ) -> None:
        self.result: TitleAllResult = {"untitled": len(sessions), "titled": 0, "failed": 0}
        self._debug = catalog.folders.debug
        self._namer = namer
        self._settings = namer.settings
        self._waiting = deque(sessions)
        self._redo = redo
        self._progress = progress
        self._token = Token()
        self._done = self._failures = 0
        self._paused_until = self._paused_at = 0.0

    async def run(self, token: Token) -> TitleAllResult:
        endpoint = resolve_endpoint(self._settings)
        token.on_fire(self._token.fire)
        workers = endpoint.calls_at_once if endpoint else 1
        for outcome in await asyncio.gather(
            *(self._work() for _ in range(workers)), return_exceptions=True
        ):
            if outcome:
                raise outcome
        return self.result

    async def _work(self) -> None:
        while self._waiting:
            self._token.check()
            if (pause := self._paused_until - time.monotonic()) > 0:
                await self._token.race(asyncio.sleep(pause))
                continue
            session, started = self._waiting.popleft(), time.monotonic()
            try:
                if await self._title(session):
                    self.result["titled"] += 1
                    self._failures = 0
            except Failure as failure:
                self._token.check()
                if isinstance(failure, ModelError) and _asks_to_wait(failure):
                    self._waiting.appendleft(session)
                    self._pause(failure, started)
                    continue
                if failure.reason != "aborted":
                    self._fail(session, failure)
            self._done += 1
            self._progress(self._done)
        self._token.check()

    async def _title(self, session: Session) -> bool:
        token = Token()
        forget = self._token.on_fire(token.fire)
        try:
            async with self._namer.in_order(session.id):
                generation = await self._namer.begin(session, token, self._guard)
            if isinstance(generation, str):
                return False
            await self._namer.finish(generation, self._settings)
            return True
        finally:
            forget()

    def _guard(self, reading: Reading, claimed: bool) -> str | None:
        if reading.standing.title and not (self._redo and reading.standing.guessed):
            return "has_title"
        return "in_flight" if claimed else None

    def _pause(self, error: ModelError, started: float) -> None:
        now = time.monotonic()
        # Calls that were already out when the pause began met the same limit.
        if started >= self._paused_at:
            self._paused_at = now
            self._failures += 1
        wait = 2 ** (self._failures - 1) if error.retry_after is None else error.retry_after
        self._paused_until = max(self._paused_until, now + wait)
        if self._failures >= _FAILURES_IN_A_ROW or wait > _LONGEST_PAUSE:
            self._stop(error)

    def _fail(self, session: Session, failure: Failure) -> None:
        self.result["failed"] += 1
        log_failure(self._debug, session.id, failure)
        if failure.reason == "empty_result":
            self._failures = 0  # The endpoint works.
        elif failure.reason in ("model_error", "write_failed"):
            self._failures += 1
            refused = isinstance(failure, ModelError) and failure.status in _REFUSED
            if refused or self._failures >= _FAILURES_IN_A_ROW:
                self._stop(failure)

    def _stop(self, failure: Failure) -> None:
        counts = f"{self.result['titled']} of {self.result['untitled']}"
        self._token.fire(
            Failure(failure.reason, f"Stopped after titling {counts} sessions. {failure}")
        )


def _asks_to_wait(error: ModelError) -> bool:
    overloaded = error.status in _OVERLOADED and error.retry_after is not None
    return error.status == _RATE_LIMITED or overloaded
