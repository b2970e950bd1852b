"""Titles the untitled sessions, newest first."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple
from uuid import uuid4

from title_lsp.app.cancellation import Token
from title_lsp.app.titles.failures import FailureLog, is_set_up_fault
from title_lsp.app.titles.naming import Namer
from title_lsp.errors import Failure, ModelError
from title_lsp.indexing.ingest import SessionState
from title_lsp.protocol.results import TitleAllResult
from title_lsp.providers.model import model_info
from title_lsp.session import Handle
from title_lsp.settings import Settings

_FAILURES_IN_A_ROW = 5
_FAILURES_NAMED = 100
_LONGEST_PAUSE = 300
_ASKS_TO_WAIT = (429, 503, 529)


class RunProgress(NamedTuple):
    done: int
    total: int
    waiting: float = 0
    """How many seconds all calls pause for, as the model is overloaded or limits them."""


class Backlog:
    """One run. What it titled stays titled, so the next run goes on from there."""

    def __init__(
        self,
        namer: Namer,
        log: FailureLog,
        settings: Settings,
        sessions: Sequence[Handle],
        *,
        redo: bool,
        label: Callable[[Handle], str],
        progress: Callable[[RunProgress], object],
    ) -> None:
        self.result: TitleAllResult = {"untitled": len(sessions), "titled": 0, "failed": 0}
        self._namer = namer
        self._log = log
        self._settings = settings
        self._waiting = deque(sessions)
        self._redo = redo
        self._label = label
        self._progress = progress
        self._name = uuid4().hex
        self._token = Token()
        self._done = self._failures = 0
        self._paused_until = self._paused_at = 0.0

    async def run(self, token: Token) -> TitleAllResult:
        self._report()
        token.on_fire(self._token.fire)
        workers = model_info(self._settings).calls_at_once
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
                if isinstance(failure, ModelError) and failure.status in _ASKS_TO_WAIT:
                    self._waiting.appendleft(session)
                    self._pause(failure, started)
                    continue
                if failure.reason not in ("aborted", "not_found"):
                    await self._fail(session, failure)
            self._done += 1
            self._report()
        self._token.check()

    async def _title(self, session: Handle) -> bool:
        token = Token()
        forget = self._token.on_fire(token.fire)
        try:
            async with self._namer.in_order(session.id):
                generation = await self._namer.begin(session, token, self._guard)
            if isinstance(generation, str):
                return False
            await self._namer.finish(generation, self._settings, run=self._name)
            return True
        finally:
            forget()

    def _guard(self, look: SessionState, claimed: bool) -> str | None:
        if look.standing.title and not (self._redo and look.standing.guessed):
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
        else:
            self._report(self._paused_until - now)

    def _report(self, waiting: float = 0) -> None:
        self._progress(RunProgress(self._done, self.result["untitled"], waiting))

    async def _fail(self, session: Handle, failure: Failure) -> None:
        self.result["failed"] += 1
        if failure.reason == "empty_result":
            self._failures = 0  # The endpoint works.
        elif failure.reason in ("model_error", "write_failed"):
            self._failures += 1
            if is_set_up_fault(failure) or self._failures >= _FAILURES_IN_A_ROW:
                self._stop(failure)
        await asyncio.to_thread(self._log.log, session.id, failure)
        if len(named := self.result.setdefault("failures", [])) < _FAILURES_NAMED:
            label = await asyncio.to_thread(self._label, session)
            named.append(
                {
                    "sessionId": session.id,
                    "agent": session.agent,
                    "label": label,
                    "message": str(failure),
                }
            )

    def _stop(self, failure: Failure) -> None:
        counts = f"{self.result['titled']} of {self.result['untitled']}"
        self._token.fire(
            Failure(failure.reason, f"Stopped after titling {counts} sessions. {failure}")
        )
