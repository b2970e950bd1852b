"""One thin handler for each request and command."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from title_lsp import results
from title_lsp.app.live import Service
from title_lsp.app.titles.rename_args import Typed, Wish
from title_lsp.lsp import params as wire
from title_lsp.lsp.params import read_params
from title_lsp.lsp.progress import Progress
from title_lsp.lsp.protocol import Call

_PAGES_AT_ONCE = 4


class Handlers:
    def __init__(
        self, service: Service, progress: Progress, drained: Callable[[], Awaitable[None]]
    ) -> None:
        self._service = service
        self._progress = progress
        self._drained = drained
        self._pages = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def turn(self, call: Call) -> results.TurnResult:
        params = read_params(wire.TurnParams, call.params)
        messages = [message.fed() for message in params.messages]
        return await self._service.turn(
            params.session_id, messages, params.cwd, params.interactive, call.token
        )

    async def rename(self, call: Call) -> results.RenameResult:
        params = read_params(wire.RenameParams, call.params)
        return await self._rename(call, params.session_id, params.wish())

    async def rename_auto(self, call: Call) -> results.RenameResult:
        params = read_params(wire.SessionParams, call.params)
        return await self._rename(call, params.session_id, "sentence")

    async def close(self, call: Call) -> results.CloseResult:
        params = read_params(wire.SessionParams, call.params)
        return await self._service.close(params.session_id, call.token)

    async def list(self, call: Call) -> results.ListResult:
        params = read_params(wire.ListParams, call.params)
        async with self._room_for_page(call):
            return await self._service.list(
                params.scope, params.agents, params.query, params.limit, params.cursor
            )

    async def read(self, call: Call) -> results.ReadResult:
        params = read_params(wire.ReadParams, call.params)
        session = await self._service.find(params.session_id, call.token)
        async with self._room_for_page(call):
            return await self._service.read(session, params.limit, params.cursor, call.token)

    async def model(self, call: Call) -> results.ModelResult:
        return self._service.model()

    async def title_all(self, call: Call) -> results.TitleAllResult:
        params = read_params(wire.TitleAllParams, call.params)
        async with self._progress.shown(
            call, "Titling sessions", create=not params.dry_run
        ) as report:
            return await self._service.title_all(
                params.scope,
                params.agents,
                limit=params.limit,
                redo=params.redo,
                dry_run=params.dry_run,
                token=call.token,
                progress=report,
            )

    async def _rename(self, call: Call, session_id: str, wish: Wish) -> results.RenameResult:
        title = "Renaming session" if isinstance(wish, Typed) else "Making a title"
        async with self._progress.shown(call, title):
            return await self._service.rename(session_id, wish, call.token)

    @asynccontextmanager
    async def _room_for_page(self, call: Call) -> AsyncIterator[None]:
        """Pages are large, so none is made for a client that has stopped reading."""
        async with self._pages:
            await self._drained()
            call.token.check()
            yield
