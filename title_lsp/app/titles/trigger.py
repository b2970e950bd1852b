"""Starts a background title when a reply arrives, unless a guard objects."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from title_lsp.app.cancellation import Cancelled, Token
from title_lsp.app.titles.failures import FailureLog, is_set_up_fault
from title_lsp.app.titles.naming import Generation, Namer
from title_lsp.errors import Failure, ModelError
from title_lsp.indexing.ingest import SessionState
from title_lsp.providers.model import model_info
from title_lsp.session import Handle, Key
from title_lsp.settings import Settings
from title_lsp.tasks import spawn

# One is too few, as a first exchange is often noise.
_ATTEMPTS = 3
_FIRST_WAIT = 15.0
_LONGEST_WAIT = 1800.0
_RETRIES = 50
_LARGEST_SESSION = 64 * 1024 * 1024


@dataclass
class _Attempts:
    no_titles: int = 0
    outages: int = 0
    wait: asyncio.TimerHandle | None = None


class Trigger:
    def __init__(
        self,
        namer: Namer,
        failures: FailureLog,
        settings: Callable[[], Settings],
        *,
        announce: Callable[[], Awaitable[None]],
        complain: Callable[[str], object],
    ) -> None:
        self._namer = namer
        self._failures = failures
        self._settings = settings
        self._announce = announce
        self._complain = complain
        self._attempts: dict[Key, _Attempts] = {}
        self._counted_for = settings()
        self._complained = False

    async def on_reply(self, session: Handle, token: Token) -> str:
        """`started`, or the guard's name. Call this `in_order`."""
        settings = self._settings()
        if settings != self._counted_for:
            self._attempts, self._counted_for, self._complained = {}, settings, False
        attempts = self._attempts.setdefault(session.key, _Attempts())
        try:
            generation = await self._namer.begin(
                session, token, lambda look, claimed: _guard(look, claimed, attempts, settings)
            )
        except Failure as failure:
            if failure.reason != "not_found":
                await asyncio.to_thread(self._failures.log, session.id, failure)
            return "has_title"  # One could not be ruled out.
        if isinstance(generation, str):
            return generation
        self.forget_retry(session.key)
        spawn(self._attempt(generation, settings, attempts))
        return "started"

    async def try_title(self, session: Handle) -> None:
        async with self._namer.in_order(session.id):
            await self.on_reply(session, Token())

    def forget_retry(self, key: Key) -> None:
        if (attempts := self._attempts.get(key)) and attempts.wait:
            attempts.wait.cancel()
            attempts.wait = None

    async def _attempt(
        self, generation: Generation, settings: Settings, attempts: _Attempts
    ) -> None:
        session = generation.session
        try:
            await self._namer.finish(generation, settings)
        except Cancelled:
            pass
        except Failure as failure:
            if failure.reason in ("empty_result", "empty_history"):
                attempts.no_titles += 1
            elif failure.reason in ("aborted", "not_found"):
                return
            else:
                self._back_off(session, attempts, failure)
            await asyncio.to_thread(self._failures.log, session.id, failure)
        else:
            self._complained = False
            await self._announce()
            await asyncio.to_thread(self._failures.clear)

    def _back_off(self, session: Handle, attempts: _Attempts, failure: Failure) -> None:
        attempts.outages += 1
        is_hopeless = is_set_up_fault(failure)
        if is_hopeless and not self._complained:
            self._complained = True
            self._complain(f"Background titles cannot be made. {failure}")
        wait = _FIRST_WAIT * 2 ** min(max(attempts.outages - _ATTEMPTS, 0), 20)
        if isinstance(failure, ModelError) and failure.retry_after:
            wait = (
                max(failure.retry_after, 1)
                if attempts.outages <= _ATTEMPTS
                else max(wait, failure.retry_after)
            )

        def end_wait() -> None:
            attempts.wait = None
            # The session may have had its last reply, so nothing else would start a title.
            if not is_hopeless and attempts.outages <= _RETRIES:
                spawn(self.try_title(session))

        attempts.wait = asyncio.get_running_loop().call_later(min(wait, _LONGEST_WAIT), end_wait)


def _guard(
    look: SessionState, claimed: bool, attempts: _Attempts, settings: Settings
) -> str | None:
    if look.standing.title or look.reading.size > _LARGEST_SESSION:
        return "has_title"
    if look.standing.cleared:
        return "cleared"
    if claimed:
        return "in_flight"
    if attempts.no_titles >= _ATTEMPTS:
        return "attempt_cap"
    if attempts.wait and attempts.outages >= _ATTEMPTS:
        return "backing_off"
    if look.reading.summary.interactive is False or not settings.interactive:
        return "non_interactive"
    if not settings.auto_title:
        return "disabled"
    try:
        model_info(settings, look.update.row.agent)
    except Failure:
        return "no_fast_model"
    return None
