"""Title-all: titles the untitled sessions, newest first and in batches."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeGuard

from title_lsp.app.cancellation import Token
from title_lsp.app.titles.failures import FailureLog, needs_setup, with_context
from title_lsp.app.titles.selecting import BacklogRequest, wants_title
from title_lsp.app.titles.service import Generation, ModelChanged, SessionHidden, Titles
from title_lsp.errors import Failure, ModelError
from title_lsp.indexing.ingest import SessionState
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import SessionName, SessionRow, TitleAllResult
from title_lsp.providers.model import ModelInfo, model_info
from title_lsp.session import Handle, Title
from title_lsp.store.index.rows import Row
from title_lsp.store.ledger.ledger import UndoInfo, new_id
from title_lsp.titling.titler import BatchKey

_MAX_FAILURES_IN_A_ROW = 5
_MAX_FAILURES_NAMED = 100
_MAX_PAUSE = 300
_PAUSE_STEP = 1.0
_COUNTED_REASONS = ("model_error", "write_failed")


class RunProgress(NamedTuple):
    done: int
    total: int
    waiting: float = 0
    """How many seconds all calls pause for, as the model is overloaded or rate-limited."""


class Backlog:
    """One run: `plan`, then `estimate` or `run`. What it titled stays titled if it stops."""

    def __init__(
        self,
        titles: Titles,
        repository: Repository,
        log: FailureLog,
        row_of: Callable[[Handle], SessionRow],
        request: BacklogRequest,
    ) -> None:
        self.sessions: list[Handle] = []
        self._titles = titles
        self._repository = repository
        self._log = log
        self._row_of = row_of
        self._request = request
        self._settings = titles.settings()
        self._change = request.change or new_id()
        self._groups: dict[Handle, BatchKey] = {}
        """Only sessions of the same group may share a call."""
        self._hidden: set[Handle] = set()
        """Sessions that were hidden when the user asked for them, and so may be sent."""
        self._notes: list[str] = []
        self._queue: list[Handle] = []
        self._result: TitleAllResult = {"untitled": 0, "titled": 0, "failed": 0}
        self._progress: Callable[[RunProgress], object] = lambda _: None
        self._token = Token()
        self._done = self._failures_in_a_row = 0
        self._paused_until = self._paused_at = 0.0

    async def plan(self, select: Callable[[], list[Row]]) -> None:
        """Choose the sessions, leaving out those that the model cannot title."""
        rows = await asyncio.to_thread(select)
        self._hidden = {row.handle for row in rows if row.hidden}
        sessions = [row.handle for row in rows]
        if self._model():
            sessions = await self._group(sessions)
        self.sessions = sessions[: self._request.limit]
        self._result["untitled"] = len(self.sessions)
        if names := self._agents_that_cannot_clear():
            self._notes.append(f"{names} cannot clear a title, so undo leaves it in its own list.")
        if self._notes:
            self._result["note"] = " ".join(self._notes)

    def estimate(self) -> TitleAllResult:
        result = self._result.copy()
        if self._model():
            sizes = Counter(self._groups[session] for session in self.sessions)
            estimate = self._titles.titler.estimate(self._settings, sizes)
            result["calls"], result["inputTokens"] = estimate
        return result

    async def preview(self, session: Handle) -> str | Failure:
        """The title that the run would give. Nothing is stored."""

        async def check() -> None:
            await self._titles.check_sending([], self._settings)
            record = await asyncio.to_thread(self._repository.ledger.record, session.key)
            if record.marks.hidden and session not in self._hidden:
                raise SessionHidden

        try:
            [title] = await self._titles.whole_session_titles([session], self._settings, check)
        except SessionHidden as hidden:
            return hidden
        return title

    async def run(self, token: Token, progress: Callable[[RunProgress], object]) -> TitleAllResult:
        workers = model_info(self._settings).calls_at_once
        self._queue, self._progress = list(self.sessions), progress
        self._report()
        token.on_fire(self._token.fire)
        work = (self._work() for _ in range(workers))
        for outcome in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(outcome, Failure):
                counts = f"{self._result['titled']} of {len(self.sessions)}"
                raise with_context(f"Stopped after titling {counts} sessions.", outcome)
            if outcome:
                raise outcome
        return {**self._result, "change": self._change} if self._result["titled"] else self._result

    # Planning

    def _model(self) -> ModelInfo | None:
        with suppress(Failure):
            return model_info(self._settings)
        return None

    async def _group(self, sessions: list[Handle]) -> list[Handle]:
        titler, groups, left_out, causes = self._titles.titler, {}, set(), []
        environment_of = self._repository.environment_of
        # The kept copies of all an agent's homes share one root.
        homes = await asyncio.to_thread(
            lambda: {s: (s.root, str(environment_of(s))) for s in sessions}
        )
        for home, session in {home: session for session, home in homes.items()}.items():
            source, environment = self._repository.source(session.root), environment_of(session)
            try:
                group = titler.batch_key(self._settings, source.name, environment)
            except Failure:
                left_out.add(source.display_name)
                continue
            try:
                await titler.check(self._settings, source.name, environment)
                groups[home] = group
            except Failure as failure:
                left_out.add(source.display_name)
                causes.append(failure.cause)
        if left_out:
            names = ", ".join(sorted(left_out))
            self._notes.append(f"This model cannot title sessions of {names}: they are left out.")
            self._notes += dict.fromkeys(causes)
        self._groups = {each: groups[home] for each, home in homes.items() if home in groups}
        return list(self._groups)

    def _agents_that_cannot_clear(self) -> str:
        model = self._model()
        if (model and model.host is None) or not self._settings.write_back:
            return ""
        sources = map(self._repository.source, {session.root for session in self.sessions})
        names = {each.display_name for each in sources if each.titles and not each.titles.can_clear}
        return " and ".join(sorted(names))

    # Running

    async def _work(self) -> None:
        while self._queue:
            self._token.check()
            if (pause := self._paused_until - time.monotonic()) > 0:
                await self._token.race(asyncio.sleep(min(pause, _PAUSE_STEP)))
                try:
                    await self._titles.check_sending([], self._settings)
                except ModelChanged as changed:
                    self._token.fire(changed)
            else:
                await self._title(self._take_batch())
        self._token.check()

    def _take_batch(self) -> list[Handle]:
        """The newest session, and the next ones that may share its call."""
        size, group = self._titles.titler.batch_size(self._settings), self._groups[self._queue[0]]
        batch = list(islice((each for each in self._queue if self._groups[each] == group), size))
        for session in batch:
            self._queue.remove(session)
        return batch

    async def _title(self, batch: list[Handle]) -> None:
        started = time.monotonic()
        outcomes: dict[Handle, Failure | None] = {}
        async with AsyncExitStack() as claims:
            generations = []
            for session in batch:
                try:
                    generations.append(await self._claim(session, claims))
                except Failure as failure:
                    outcomes[session] = failure
            for generation, title in zip(generations, await self._ask(generations), strict=True):
                outcomes[generation.session] = await self._store(generation, title)
        self._token.check()
        await self._handle_outcomes({session: outcomes[session] for session in batch}, started)

    async def _claim(self, session: Handle, claims: AsyncExitStack) -> Generation:
        def guard(state: SessionState, claimed: bool) -> str | None:
            row = state.update.row
            if row.hidden and session not in self._hidden:
                return "hidden"
            if not wants_title(row, self._request):
                return "has_title"
            return "in_flight" if claimed else None

        token = Token()
        claims.callback(self._token.on_fire(token.fire))
        async with self._titles.in_order(session.id):
            generation = await self._titles.begin(session, token, guard)
        if isinstance(generation, str):
            raise Failure("aborted", generation)
        await claims.enter_async_context(self._titles.releasing(generation))
        return generation

    async def _ask(self, generations: list[Generation]) -> Sequence[str | Failure]:
        if not generations:
            return []
        call = Token()

        def cancel_if_all_cancelled(cause: Exception) -> None:
            if all(each.token.cause for each in generations):
                call.fire(cause)

        for generation in generations:
            generation.token.on_fire(cancel_if_all_cancelled)
        sessions = [generation.session for generation in generations]
        check = partial(self._titles.check_sending, generations, self._settings)
        try:
            return await call.race(
                self._titles.whole_session_titles(sessions, self._settings, check)
            )
        except Failure as failure:
            return [failure] * len(generations)

    async def _store(self, generation: Generation, title: str | Failure) -> Failure | None:
        try:
            generation.token.check()
            if isinstance(title, Failure):
                raise title
            info = UndoInfo(self._change, run=self._change)
            await self._titles.store(generation, Title(title, "auto"), self._settings, info)
        except Failure as failure:
            return failure
        self._result["titled"] += 1
        return None

    async def _handle_outcomes(
        self, outcomes: dict[Handle, Failure | None], started: float
    ) -> None:
        """Count a batch's outcomes, and retry, pause or stop as they require."""
        failures = [failure for failure in outcomes.values() if failure]
        if any(each is None or each.reason == "empty_result" for each in outcomes.values()):
            self._failures_in_a_row = 0  # The model answered.
        self._queue[:0] = [session for session, each in outcomes.items() if _is_retried(each)]
        # A failed call counts once, however many sessions it was for.
        if fatal := next(filter(_is_fatal, failures), None):
            self._token.fire(fatal)
        elif limit := next(filter(_asks_to_wait, failures), None):
            self._pause(limit, started)
        elif fault := next((e for e in failures if e.reason in _COUNTED_REASONS), None):
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
                self._token.fire(fault)
        for session, failure in outcomes.items():
            if failure and _is_retried(failure):
                continue
            if failure and failure.reason not in ("aborted", "not_found"):
                await self._record_failure(session, failure)
            self._done += 1
            self._report()

    def _pause(self, error: ModelError, started: float) -> None:
        now = time.monotonic()
        # Calls that were already under way when the pause began met the same limit.
        if started >= self._paused_at:
            self._paused_at = now
            self._failures_in_a_row += 1
        wait = (
            2 ** (self._failures_in_a_row - 1) if error.retry_after is None else error.retry_after
        )
        self._paused_until = max(self._paused_until, now + wait)
        if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW or wait > _MAX_PAUSE:
            self._token.fire(error)
        else:
            self._report(self._paused_until - now)

    def _report(self, waiting: float = 0) -> None:
        self._progress(RunProgress(self._done, len(self.sessions), waiting))

    async def _record_failure(self, session: Handle, failure: Failure) -> None:
        self._result["failed"] += 1
        await asyncio.to_thread(self._log.log, session.id, failure)
        if len(named := self._result.setdefault("failures", [])) < _MAX_FAILURES_NAMED:
            label = session.id
            with suppress(Failure):
                label = (await asyncio.to_thread(self._row_of, session))["label"]
            name = SessionName(sessionId=session.id, agent=session.agent)
            named.append({**name, "label": label, "message": str(failure)})


def _is_retried(failure: Failure | None) -> bool:
    return _asks_to_wait(failure) or isinstance(failure, SessionHidden | ModelChanged)


def _is_fatal(failure: Failure) -> bool:
    return needs_setup(failure) or isinstance(failure, ModelChanged)


def _asks_to_wait(failure: Failure | None) -> TypeGuard[ModelError]:
    return isinstance(failure, ModelError) and failure.asks_to_wait
