"""Gives sessions their titles: typed, generated on request, or guessed."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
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
from title_lsp.store.ledger.ledger import UndoInfo, new_id
from title_lsp.store.ledger.precedence import ResolvedTitle, may_store_choice, may_store_guess
from title_lsp.store.locks import Claim
from title_lsp.titling.titler import Titler
from title_lsp.titling.typed import typed_title

_POLL_SECONDS = 0.005

Style = Literal["sentence", "kebab"]
Guard = Callable[[SessionState, bool], str | None]
"""Takes the session and whether it is claimed. Returns a reason not to start, or None."""


class ModelChanged(Failure):
    def __init__(self) -> None:
        super().__init__("aborted", "The fast model was changed, so no more went to the old one.")


class SessionHidden(Failure):
    def __init__(self) -> None:
        super().__init__("aborted", "A session was hidden before the request was sent.")


@dataclass(eq=False)
class Generation:
    """A title that is being made for a session."""

    session: Handle
    chosen: bool
    """Whether the user asked for this one title, unlike a background title or title-all."""
    token: Token
    before: ResolvedTitle
    turns: int
    was_hidden: bool
    """If true, the user asked for this title, since background titles skip hidden sessions."""
    claim: Claim

    def check(self, now: ResolvedTitle) -> None:
        """Raise if this title may no longer be written."""
        self.token.check()
        may_store = may_store_choice if self.chosen else may_store_guess
        if not may_store(now, self.before):
            raise Failure("aborted", "The session was given another title meanwhile, which stays.")


class Titles:
    """Its methods run on the event loop."""

    def __init__(
        self,
        repository: Repository,
        reader: Reader,
        writer: TitleWriter,
        titler: Titler,
        settings: Callable[[], Settings],
        saved_settings: Callable[[], Settings],
    ) -> None:
        """`saved_settings` also sees an edit of `config.toml` that is not loaded yet."""
        self.titler = titler
        self.settings = settings
        self._repository = repository
        self._reader = reader
        self._writer = writer
        self._saved_settings = saved_settings
        self._generations: defaultdict[Key, set[Generation]] = defaultdict(set)
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._stopped: Failure | None = None

    def in_order(self, session_id: str) -> asyncio.Lock:
        """Each request holds this until it has taken effect, so requests apply in order."""
        return self._queues.setdefault(session_id, asyncio.Lock())

    async def rename(self, session: Handle, request: RenameRequest) -> RenameResult:
        async with self.in_order(session.id):
            renaming = await self.start_rename(session, request, Token())
        return await renaming

    async def start_rename(
        self, session: Handle, request: RenameRequest, token: Token
    ) -> Awaitable[RenameResult]:
        """Call this `in_order`, and await its result afterwards, as that may wait for a model."""
        settings, info = self.settings(), UndoInfo(new_id())
        # Each request is validated first, so that a bad one aborts no title that is under way.
        if request == "sentence" or request == "kebab":
            model_info(settings, session.agent)
            self.abort(session.key, "a later rename")
            generation = await self.begin(session, token, lambda *_: None, chosen=True)
            assert isinstance(generation, Generation)
            return self.finish(generation, settings, request, info)
        title = Title(typed_title(request.text), "manual") if isinstance(request, Typed) else None
        self.abort(session.key, "a later rename")
        write = TitleWrite(title, chosen=True, write_back=settings.write_back, info=info)
        stored = await asyncio.to_thread(
            self._writer.store, session, write, lambda _: token.check()
        )
        return asyncio.sleep(0, stored)  # An awaitable that already has its result.

    async def begin(
        self, session: Handle, token: Token, guard: Guard, *, chosen: bool = False
    ) -> Generation | str:
        """Claim the session, unless `guard` returns a reason. Call this `in_order`."""
        ended = [each for each in self._under_way(session.key) if each.token.cause]

        def claim() -> Generation | str:
            for generation in ended:
                generation.claim.release()
            locks = self._repository.locks
            with locks.session(session.id):
                state = self._repository.look(session)
                return guard(state, locks.is_claimed(session.id)) or Generation(
                    session=session,
                    chosen=chosen,
                    token=token,
                    before=state.resolved,
                    turns=state.update.row.turns,
                    was_hidden=state.update.row.hidden,
                    claim=locks.claim(session.id),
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
        style: Style = "sentence",
        info: UndoInfo = UndoInfo(),  # noqa: B008
    ) -> RenameResult:
        """Make and store the title of one claimed session."""
        async with self.releasing(generation):
            text = await generation.token.race(self._make(generation, settings, style))
            title = Title(text, "manual" if style == "kebab" else "auto")
            return await self.store(generation, title, settings, info)

    async def store(
        self, generation: Generation, title: Title, settings: Settings, info: UndoInfo
    ) -> RenameResult:
        session, chosen = generation.session, generation.chosen
        # A built-in guess stays local, or the agent would not make its own, better title.
        is_worth_writing = chosen or model_info(settings, session.agent).host is not None
        write_back = is_worth_writing and settings.write_back and self.settings().write_back
        write = TitleWrite(title, chosen, write_back, info, generation.turns)
        return await asyncio.to_thread(self._writer.store, session, write, generation.check)

    @asynccontextmanager
    async def releasing(self, generation: Generation) -> AsyncIterator[None]:
        key = generation.session.key
        try:
            yield
        finally:
            try:
                await asyncio.to_thread(generation.claim.release)
            finally:
                self._generations[key].discard(generation)
                if not self._generations[key]:
                    del self._generations[key]

    async def check_sending(self, generations: Sequence[Generation], settings: Settings) -> None:
        """Raise if the model was changed or a session hidden. Runs before each model request."""

        def hidden() -> list[Generation]:
            if _destination(self._saved_settings()) != _destination(settings):
                raise ModelChanged
            record = self._repository.ledger.record
            unasked = (each for each in generations if not (each.chosen or each.was_hidden))
            return [each for each in unasked if record(each.session.key).marks.hidden]

        if newly_hidden := await asyncio.to_thread(hidden):
            for generation in newly_hidden:
                generation.token.fire(Failure("aborted", "The session was hidden."))
            raise SessionHidden

    def abort(self, key: Key, cause: str) -> None:
        for generation in self._under_way(key):
            generation.token.fire(Failure("aborted", f"The title was ended by {cause}."))

    def stop(self) -> None:
        self._stopped = Failure("aborted", "The title was ended by the server's shutdown.")
        for key in list(self._generations):
            self.abort(key, "the server's shutdown")

    async def aclose(self) -> None:
        """Wait for titles that are being written, then close sockets and agents' processes."""
        while self._stopped and self._generations:
            await asyncio.sleep(_POLL_SECONDS)
        await self.titler.aclose()

    async def reconsider(self, key: Key) -> None:
        """Cancel the generations that a title from another process has superseded."""
        for generation in self._under_way(key):
            try:
                state = await asyncio.to_thread(self._repository.look, generation.session)
            except Failure:
                return  # The title is checked again when it is written.
            try:
                if not generation.token.cause:
                    generation.check(state.resolved)
            except Failure as failure:
                generation.token.fire(failure)

    async def whole_session_titles(
        self, sessions: Sequence[Handle], settings: Settings, check: Callable[[], Awaitable[None]]
    ) -> list[str | Failure]:
        """Titles for sessions that may share a call. Nothing is stored."""
        return await self.titler.titles(
            [partial(self._reader.dialog, session) for session in sessions],
            settings,
            agent=sessions[0].agent,
            environment=await asyncio.to_thread(self._repository.environment_of, sessions[0]),
            check=check,
        )

    async def _make(self, generation: Generation, settings: Settings, style: Style) -> str:
        """A requested title describes the latest work, and a background one the whole session."""
        session = generation.session
        return await self.titler.title(
            await asyncio.to_thread(self._reader.dialog, session),
            settings,
            style=style,
            urgent=generation.chosen,
            latest=generation.chosen,
            agent=session.agent,
            environment=await asyncio.to_thread(self._repository.environment_of, session),
            check=partial(self.check_sending, [generation], settings),
        )

    def _under_way(self, key: Key) -> list[Generation]:
        return list(self._generations.get(key, ()))


def _destination(settings: Settings) -> tuple[str | None, ...]:
    return settings.fast_model, settings.base_url
