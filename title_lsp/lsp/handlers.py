"""One thin handler for each request and command."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from math import ceil
from typing import TypeVar

from title_lsp.app.live import Live
from title_lsp.app.titles.backlog import RunProgress
from title_lsp.app.titles.rename_args import RenameRequest, Typed
from title_lsp.lsp.connection import Call
from title_lsp.lsp.progress import Progress
from title_lsp.protocol import params as wire
from title_lsp.protocol import results
from title_lsp.protocol.params import read_params
from title_lsp.session import Handle

T = TypeVar("T")

_PAGES_AT_ONCE = 4


class Handlers:
    def __init__(
        self, live: Live, progress: Progress, drained: Callable[[], Awaitable[None]]
    ) -> None:
        self.live = live
        self._library = live.library
        self._progress = progress
        self._drained = drained
        self._pages = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def turn(self, call: Call) -> results.TurnResult:
        params = read_params(wire.TurnParams, call.params)
        messages = [message.fed() for message in params.messages]
        return await self.live.turn(
            params.session_id, messages, params.cwd, params.interactive, call.token
        )

    async def rename(self, call: Call) -> results.RenameResult:
        params = read_params(wire.RenameParams, call.params)
        return await self._rename(call, params, params.wish())

    async def rename_auto(self, call: Call) -> results.RenameResult:
        return await self._rename(call, read_params(wire.SessionParams, call.params), "sentence")

    async def close(self, call: Call) -> results.CloseResult:
        params = read_params(wire.SessionParams, call.params)
        return await self.live.close(params.session_id, params.agent, call.token)

    async def list(self, call: Call) -> results.ListResult:
        params = read_params(wire.ListParams, call.params)
        page = params.filters(), params.query, params.limit, params.cursor
        async with self._room_for_page(call):
            return await asyncio.to_thread(
                self._library.list_sessions, *page, pinned_first=params.pinned_first
            )

    async def search(self, call: Call) -> results.ListResult:
        params = read_params(wire.SearchParams, call.params)
        page = params.filters(), params.query, params.limit, params.cursor
        async with self._room_for_page(call):
            return await asyncio.to_thread(
                self._library.search,
                *page,
                pinned_first=params.pinned_first,
                filter_words=params.filter_words,
            )

    async def matches(self, call: Call) -> results.MatchesResult:
        params = read_params(wire.MatchesParams, call.params)
        return await self._ask(
            call, params, lambda s: self._library.matches(s, params.query, params.filter_words)
        )

    async def get(self, call: Call) -> results.SessionRow:
        params = read_params(wire.SessionParams, call.params)
        return await self._ask(call, params, self._library.row)

    async def read(self, call: Call) -> results.ReadResult:
        params = read_params(wire.ReadParams, call.params)
        page = params.limit, params.cursor, params.start, params.steps
        return await self._ask(call, params, lambda session: self._library.read(session, *page))

    async def export(self, call: Call) -> results.ExportResult:
        params = read_params(wire.ExportParams, call.params)
        return await self._ask(call, params, lambda s: self._library.export(s, params.format))

    async def history(self, call: Call) -> results.HistoryResult:
        params = read_params(wire.SessionParams, call.params)
        return await self._ask(call, params, self._library.history)

    async def undo(self, call: Call) -> results.UndoResult:
        params = read_params(wire.UndoParams, call.params)
        if params.session_id is None:
            return await self.live.undo_last(call.token, run_only=params.run)
        return await self.live.change(
            params.session_id, params.agent, call.token, self._library.undo
        )

    async def mark(self, call: Call) -> results.SessionRow:
        params = read_params(wire.MarkParams, call.params)
        return await self._change(
            call, params, lambda session: self._library.mark(session, params.pinned, params.hidden)
        )

    async def resume(self, call: Call) -> results.ResumeResult:
        params = read_params(wire.ResumeParams, call.params)
        return await self._change(call, params, lambda s: self._library.resume(s, params.cwd))

    async def model(self, call: Call) -> results.ModelResult:
        return self._library.model()

    async def describe(self, call: Call) -> results.DescribeResult:
        return await asyncio.to_thread(self._library.describe)

    async def try_model(self, call: Call) -> results.TrialResult:
        overrides = read_params(wire.TrialParams, call.params).settings()
        return await self.live.until_stopped(self._library.try_model(overrides), call.token)

    async def title_all(self, call: Call) -> results.TitleAllResult:
        params = read_params(wire.TitleAllParams, call.params)

        def say(headway: RunProgress) -> None:
            done, total, waiting = headway
            pause = f"; waiting {ceil(waiting)} s" if waiting else ""
            report(f"{done} of {total}{pause}", 100 * done // total if total else 100)

        async with self._progress.shown(
            call, "Titling sessions", create=not params.dry_run
        ) as report:
            return await self.live.title_all(
                params.filters(),
                limit=params.limit,
                redo=params.redo,
                dry_run=params.dry_run,
                token=call.token,
                progress=say,
            )

    async def _rename(
        self, call: Call, params: wire.SessionParams, wish: RenameRequest
    ) -> results.RenameResult:
        title = (
            "Renaming session" if isinstance(wish, Typed) or wish == "clear" else "Making a title"
        )
        async with self._progress.shown(call, title):
            return await self.live.rename(params.session_id, params.agent, wish, call.token)

    async def _ask(self, call: Call, params: wire.SessionParams, ask: Callable[[Handle], T]) -> T:
        session = await self.live.find(params.session_id, params.agent, call.token)
        async with self._room_for_page(call):
            return await call.token.race(asyncio.to_thread(ask, session))

    async def _change(
        self, call: Call, params: wire.SessionParams, act: Callable[[Handle], T]
    ) -> T:
        return await self.live.change(params.session_id, params.agent, call.token, act)

    @asynccontextmanager
    async def _room_for_page(self, call: Call) -> AsyncIterator[None]:
        """Pages are large, so none is made for a client that has stopped reading."""
        async with self._pages:
            await self._drained()
            call.token.check()
            yield
