"""Gives a session a title: typed, generated on request, or guessed."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal
from weakref import WeakValueDictionary

from title_lsp.app.cancellation import Token
from title_lsp.app.titles.rename_args import Typed, Wish
from title_lsp.app.titles.storing import Keeper
from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog
from title_lsp.indexing.ingest import Reading
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.results import RenameResult
from title_lsp.session import Session, Title, TitleSource
from title_lsp.settings import Settings
from title_lsp.store.locks import Claim
from title_lsp.titling.excerpt import recent_dialog
from title_lsp.titling.precedence import Standing
from title_lsp.titling.titler import Titler
from title_lsp.titling.typed import typed_title

Guard = Callable[[Reading, bool], str | None]
"""Given the session and whether a title is being made for it, names a reason not to start."""


@dataclass(eq=False)
class Generation:
    session: Session
    chosen: bool
    token: Token
    before: Standing
    claim: Claim

    def check(self, now: Standing) -> None:
        """Raise if this title may no longer be written."""
        self.token.check()
        if self.chosen:
            overtaken = now.has_choice_since(self.before)
        else:
            overtaken = now.title is not None and not (now.guessed and self.before.guessed)
        if overtaken:
            raise Failure("aborted", "The session was given another title meanwhile, which stays.")


class Namer:
    def __init__(self, catalog: Catalog, keeper: Keeper, settings: Settings) -> None:
        self.settings = settings
        self.titler = Titler()
        self._catalog = catalog
        self._keeper = keeper
        self._generations: defaultdict[str, set[Generation]] = defaultdict(set)
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._stopped: Failure | None = None

    def in_order(self, session_id: str) -> asyncio.Lock:
        """Held by each request until it has taken effect, so that they do in the order sent."""
        return self._queues.setdefault(session_id, asyncio.Lock())

    async def rename(
        self, session_id: str, find: Callable[[], Awaitable[Session]], wish: Wish, token: Token
    ) -> RenameResult:
        async with self.in_order(session_id):
            session = await find()
            # A rename that cannot succeed ends nothing, so each is checked first.
            if isinstance(wish, Typed):
                return await self._store_typed(session, typed_title(wish.text), token)
            resolve_endpoint(self.settings)
            self.abort(session_id, "a later rename")
            generation = await self.begin(session, token, lambda *_: None, chosen=True)
        assert isinstance(generation, Generation)
        return await self.finish(generation, self.settings, wish)

    async def begin(
        self, session: Session, token: Token, guard: Guard, *, chosen: bool = False
    ) -> Generation | str:
        """Claim the session for `finish`, unless `guard` objects. Call this `in_order`."""

        def claim() -> Generation | str:
            locks = self._keeper.locks
            with locks.session(session.id):
                reading = self._catalog.look(session)
                return guard(reading, locks.is_claimed(session.id)) or Generation(
                    session, chosen, token, reading.standing, locks.claim(session.id)
                )

        generation = await asyncio.to_thread(claim)
        if isinstance(generation, Generation):
            self._generations[session.id].add(generation)
            token.on_fire(lambda cause: generation.claim.release())
            if self._stopped:
                token.fire(self._stopped)
        return generation

    async def finish(
        self,
        generation: Generation,
        settings: Settings,
        style: Literal["sentence", "kebab"] = "sentence",
    ) -> RenameResult:
        session, token, chosen = generation.session, generation.token, generation.chosen
        try:
            messages = takewhile(lambda _: not token.cause, self._catalog.messages(session))
            dialog = await token.race(asyncio.to_thread(recent_dialog, messages))
            text = await token.race(self.titler.title(dialog, settings, style=style, urgent=chosen))
            source: TitleSource = "manual" if style == "kebab" else "auto"
            # The agent would stop making its own title, which beats the built-in one's guess.
            worth_writing = chosen or resolve_endpoint(settings) is not None
            held = await asyncio.to_thread(
                self._keeper.store,
                session,
                Title(text, source),
                chosen=chosen,
                write_back=worth_writing and settings.write_back and self.settings.write_back,
                check=generation.check,
            )
            return {"sessionId": session.id, "title": text, "titleSource": source, "held": held}
        finally:
            generation.claim.release()
            self._generations[session.id].discard(generation)
            if not self._generations[session.id]:
                del self._generations[session.id]

    def abort(self, session_id: str, cause: str) -> None:
        for generation in self._generations.get(session_id, set()).copy():
            generation.token.fire(Failure("aborted", f"The title was ended by {cause}."))

    def stop(self) -> None:
        self._stopped = Failure("aborted", "The title was ended by the server's shutdown.")
        for session_id in list(self._generations):
            self.abort(session_id, "the server's shutdown")

    async def reconsider(self, session_id: str) -> None:
        """End the generations that a title from another process has overtaken."""
        for generation in self._generations.get(session_id, set()).copy():
            try:
                reading = await asyncio.to_thread(self._catalog.look, generation.session)
            except (Failure, OSError):
                return  # The check at the moment of writing still stands.
            try:
                if not generation.token.cause:
                    generation.check(reading.standing)
            except Failure as overtaken:
                generation.token.fire(overtaken)

    async def _store_typed(self, session: Session, text: str, token: Token) -> RenameResult:
        self.abort(session.id, "a later rename")
        held = await asyncio.to_thread(
            self._keeper.store,
            session,
            Title(text, "manual"),
            chosen=True,
            write_back=self.settings.write_back,
            check=lambda now: token.check(),
        )
        return {"sessionId": session.id, "title": text, "titleSource": "manual", "held": held}
