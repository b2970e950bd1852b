"""Gives a session a title: typed, generated on request, or guessed."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal
from weakref import WeakValueDictionary

from title_lsp.app.cancellation import Token
from title_lsp.app.sessions.reader import Reader
from title_lsp.app.titles.rename_args import RenameRequest, Typed
from title_lsp.app.titles.storing import TitleWrite, TitleWriter
from title_lsp.errors import Failure
from title_lsp.indexing.ingest import SessionState
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import RenameResult
from title_lsp.providers.model import model_info
from title_lsp.session import Handle, Key, Title
from title_lsp.settings import Settings
from title_lsp.store.ledger.precedence import ResolvedTitle
from title_lsp.store.locks import Claim
from title_lsp.titling.titler import Titler
from title_lsp.titling.typed import typed_title

_WAIT_STEP = 0.005

Guard = Callable[[SessionState, bool], str | None]
"""Given the session and whether a title is being made for it, names a reason not to start."""


@dataclass(eq=False)
class Generation:
    session: Handle
    chosen: bool
    token: Token
    before: ResolvedTitle
    claim: Claim

    def check(self, now: ResolvedTitle) -> None:
        """Raise if this title may no longer be written."""
        self.token.check()
        is_taken = now.title is not None and not (now.guessed and self.before.guessed)
        if now.has_choice_since(self.before) or (is_taken and not self.chosen):
            raise Failure("aborted", "The session was given another title meanwhile, which stays.")


class Namer:
    def __init__(
        self,
        repository: Repository,
        reader: Reader,
        writer: TitleWriter,
        titler: Titler,
        settings: Callable[[], Settings],
    ) -> None:
        self._repository = repository
        self._reader = reader
        self._writer = writer
        self._titler = titler
        self._settings = settings
        self._generations: defaultdict[Key, set[Generation]] = defaultdict(set)
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._stopped: Failure | None = None

    def in_order(self, session_id: str) -> asyncio.Lock:
        """Held by each request until it has taken effect, so that they do in the order sent."""
        return self._queues.setdefault(session_id, asyncio.Lock())

    async def rename(
        self,
        session_id: str,
        find: Callable[[], Awaitable[Handle]],
        wish: RenameRequest,
        token: Token,
    ) -> RenameResult:
        async with self.in_order(session_id):
            session = await find()
            # A rename that cannot succeed ends nothing, so each is checked first.
            if isinstance(wish, Typed):
                return await self._store(session, Title(typed_title(wish.text), "manual"), token)
            if wish == "clear":
                return await self._store(session, None, token)
            model_info(self._settings(), session.agent)
            self.abort(session.key, "a later rename")
            generation = await self.begin(session, token, lambda *_: None, chosen=True)
        assert isinstance(generation, Generation)
        return await self.finish(generation, self._settings(), wish)

    async def begin(
        self, session: Handle, token: Token, guard: Guard, *, chosen: bool = False
    ) -> Generation | str:
        """Claim the session for `finish`, unless `guard` objects. Call this `in_order`."""
        ended = [each for each in self._under_way(session.key) if each.token.cause]

        def claim() -> Generation | str:
            for generation in ended:
                generation.claim.release()
            locks = self._repository.locks
            with locks.session(session.id):
                look = self._repository.look(session)
                return guard(look, locks.is_claimed(session.id)) or Generation(
                    session, chosen, token, look.standing, locks.claim(session.id)
                )

        generation = await asyncio.to_thread(claim)
        if isinstance(generation, Generation):
            self._generations[session.key].add(generation)
            if self._stopped:
                token.fire(self._stopped)
        return generation

    async def finish(
        self,
        generation: Generation,
        settings: Settings,
        style: Literal["sentence", "kebab"] = "sentence",
        run: str | None = None,
    ) -> RenameResult:
        session, token, chosen = generation.session, generation.token, generation.chosen
        try:
            text = await token.race(self.make(session, settings, style, chosen=chosen))
            # The agent would stop making its own title, which beats the built-in one's guess.
            worth_writing = chosen or model_info(settings, session.agent).host is not None
            write_back = worth_writing and settings.write_back and self._settings().write_back
            title = Title(text, "manual" if style == "kebab" else "auto")
            order = TitleWrite(title, chosen, write_back, run)
            return await asyncio.to_thread(self._writer.store, session, order, generation.check)
        finally:
            try:
                await asyncio.to_thread(generation.claim.release)
            finally:
                self._generations[session.key].discard(generation)
                if not self._generations[session.key]:
                    del self._generations[session.key]

    async def make(
        self,
        session: Handle,
        settings: Settings,
        style: Literal["sentence", "kebab"] = "sentence",
        *,
        chosen: bool = False,
    ) -> str:
        """A title that was asked for names the latest work, and a guess the session's subject."""
        dialog = await asyncio.to_thread(self._reader.dialog, session)
        return await self._titler.title(
            dialog, settings, style=style, urgent=chosen, latest=chosen, agent=session.agent
        )

    def abort(self, key: Key, cause: str) -> None:
        for generation in self._under_way(key):
            generation.token.fire(Failure("aborted", f"The title was ended by {cause}."))

    def stop(self) -> None:
        self._stopped = Failure("aborted", "The title was ended by the server's shutdown.")
        for key in list(self._generations):
            self.abort(key, "the server's shutdown")

    async def idle(self) -> None:
        while self._generations:
            await asyncio.sleep(_WAIT_STEP)

    async def reconsider(self, key: Key) -> None:
        """End the generations that a title from another process has overtaken."""
        for generation in self._under_way(key):
            try:
                look = await asyncio.to_thread(self._repository.look, generation.session)
            except Failure:
                return  # The check at the moment of writing still stands.
            try:
                if not generation.token.cause:
                    generation.check(look.standing)
            except Failure as overtaken:
                generation.token.fire(overtaken)

    def _under_way(self, key: Key) -> list[Generation]:
        return list(self._generations.get(key, ()))

    async def _store(self, session: Handle, title: Title | None, token: Token) -> RenameResult:
        self.abort(session.key, "a later rename")
        order = TitleWrite(title, chosen=True, write_back=self._settings().write_back)
        return await asyncio.to_thread(self._writer.store, session, order, lambda _: token.check())
