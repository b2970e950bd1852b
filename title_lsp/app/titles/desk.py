"""The use cases that may wait for a model."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from title_lsp.app.cancellation import Token
from title_lsp.app.sessions.listing import Listing
from title_lsp.app.titles.backlog import Backlog, RunProgress
from title_lsp.app.titles.failures import FailureLog
from title_lsp.app.titles.naming import Namer
from title_lsp.app.titles.rename_args import RenameRequest
from title_lsp.errors import Failure
from title_lsp.protocol.results import RenameResult, TitleAllResult
from title_lsp.session import Handle
from title_lsp.settings import Settings
from title_lsp.titling.titler import Titler

T = TypeVar("T")


class TitleDesk:
    def __init__(
        self,
        namer: Namer,
        titler: Titler,
        failures: FailureLog,
        listing: Listing,
        settings: Callable[[], Settings],
    ) -> None:
        self.namer = namer
        self.titler = titler
        self._failures = failures
        self._listing = listing
        self._settings = settings

    async def rename(self, session: Handle, wish: RenameRequest) -> RenameResult:
        async def find() -> Handle:
            return session

        return await self.namer.rename(session.id, find, wish, Token())

    async def title_all(
        self,
        sessions: Sequence[Handle],
        *,
        redo: bool,
        token: Token,
        progress: Callable[[RunProgress], object],
    ) -> TitleAllResult:
        backlog = Backlog(
            self.namer,
            self._failures,
            self._settings(),
            sessions,
            redo=redo,
            label=self._label,
            progress=progress,
        )
        return await backlog.run(token)

    async def preview(self, session: Handle) -> str:
        """The title that title-all would give. Nothing is stored."""
        return await self.namer.make(session, self._settings())

    async def closing(self, work: Awaitable[T]) -> T:
        """For a loop that ends with `work`: no socket or agent's process outlives it."""
        try:
            return await work
        finally:
            await self.titler.aclose()

    def _label(self, session: Handle) -> str:
        with suppress(Failure):
            return self._listing.row(session)["label"]
        return session.id
