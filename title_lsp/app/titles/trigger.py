"""Starts a background title when a reply arrives, unless a guard objects."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable

from title_lsp.agents.transcript import SCAN_LIMIT
from title_lsp.app.cancellation import Cancelled, Token
from title_lsp.app.titles.debug_log import log_failure
from title_lsp.app.titles.naming import Generation, Namer
from title_lsp.errors import Failure
from title_lsp.folders import Folders
from title_lsp.indexing.ingest import Reading
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.session import Session
from title_lsp.settings import Settings
from title_lsp.tasks import spawn

# One is too few, as a first exchange is often noise.
_ATTEMPTS = 3


class Trigger:
    def __init__(
        self, namer: Namer, folders: Folders, announce: Callable[[], Awaitable[None]]
    ) -> None:
        self._namer = namer
        self._debug = folders.debug
        self._announce = announce
        self._attempts: Counter[str] = Counter()
        self._counted_for = namer.settings

    async def on_reply(self, session: Session, token: Token) -> str:
        """`started`, or the guard's name. Call this `in_order`."""
        settings = self._namer.settings
        if settings != self._counted_for:
            self._attempts, self._counted_for = Counter(), settings
        attempts = self._attempts[session.id]
        try:
            generation = await self._namer.begin(
                session,
                token,
                lambda reading, claimed: _guard(reading, claimed, attempts, settings),
            )
        except Failure as failure:
            await asyncio.to_thread(log_failure, self._debug, session.id, failure)
            return "has_title"  # One could not be ruled out.
        if isinstance(generation, str):
            return generation
        self._attempts[session.id] += 1
        spawn(self._attempt(generation, settings))
        return "started"

    async def _attempt(self, generation: Generation, settings: Settings) -> None:
        try:
            await self._namer.finish(generation, settings)
            await self._announce()
        except Cancelled:
            pass
        except Failure as failure:
            if failure.reason != "aborted":
                log_failure(self._debug, generation.session.id, failure)


def _guard(reading: Reading, claimed: bool, attempts: int, settings: Settings) -> str | None:
    if reading.standing.title or reading.facts.offset > SCAN_LIMIT:
        return "has_title"
    if claimed:
        return "in_flight"
    if attempts >= _ATTEMPTS:
        return "attempt_cap"
    if reading.facts.interactive is False or not settings.interactive:
        return "non_interactive"
    if not settings.auto_title:
        return "disabled"
    try:
        resolve_endpoint(settings)
    except Failure:
        return "no_fast_model"
    return None
