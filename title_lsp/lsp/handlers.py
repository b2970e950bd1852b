"""One thin handler for each request and command."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from math import ceil
from typing import TypeVar

from title_lsp.app.live import Live
from title_lsp.app.sessions.filters import Filters
from title_lsp.app.titles.backlog import RunProgress
from title_lsp.app.titles.rename_args import RenameRequest, Typed, parse_args
from title_lsp.app.titles.selecting import BacklogRequest
from title_lsp.lsp.connection import Call
from title_lsp.lsp.progress import Progress
from title_lsp.protocol import params as wire
from title_lsp.protocol import results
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

    async def turn(self, params: wire.TurnParams, call: Call) -> results.TurnResult:
        messages = [message.fed() for message in params.messages]
        return await self.live.turn(
            params.session_id, messages, params.cwd, params.interactive, call.token
        )

    async def rename(self, params: wire.RenameParams, call: Call) -> results.RenameResult:
        return await self._rename(call, params, _rename_request(params))

    async def rename_auto(self, params: wire.SessionParams, call: Call) -> results.RenameResult:
        return await self._rename(call, params, "sentence")

    async def close(self, params: wire.SessionParams, call: Call) -> results.CloseResult:
        return await self.live.close(params.session_id, params.agent, call.token)

    async def list_sessions(self, params: wire.ListParams, call: Call) -> results.ListResult:
        page = _filters(params), params.query, params.limit, params.cursor
        async with self._page_slot(call):
            return await asyncio.to_thread(
                self._library.list_sessions, *page, pinned_first=params.pinned_first
            )

    async def search(self, params: wire.SearchParams, call: Call) -> results.ListResult:
        page = _filters(params), params.query, params.limit, params.cursor
        reworded = None
        if params.reword and not params.cursor:
            asking = self._library.reword(params.query, filter_words=params.filter_words)
            reworded = await self.live.until_stopped(asking, call.token)
        async with self._page_slot(call):
            return await asyncio.to_thread(
                self._library.search,
                *page,
                pinned_first=params.pinned_first,
                filter_words=params.filter_words,
                reworded=reworded,
            )

    async def recap(self, params: wire.FilterParams, call: Call) -> results.RecapResult:
        await self.live.scanned(call.token)
        async with self._page_slot(call):
            return await asyncio.to_thread(self._library.recap, _filters(params))

    async def blame(self, params: wire.BlameParams, call: Call) -> results.BlameResult:
        await self.live.scanned(call.token)
        place = params.path, params.line, params.contents
        return await call.token.race(asyncio.to_thread(self._library.blame, *place))

    async def matches(self, params: wire.MatchesParams, call: Call) -> results.MatchesResult:
        return await self._ask(
            call, params, lambda s: self._library.matches(s, params.query, params.filter_words)
        )

    async def get(self, params: wire.SessionParams, call: Call) -> results.SessionRow:
        return await self._ask(call, params, self._library.row)

    async def read(self, params: wire.ReadParams, call: Call) -> results.ReadResult:
        page = params.limit, params.cursor, params.start, params.steps
        return await self._ask(call, params, lambda session: self._library.read(session, *page))

    async def export(self, params: wire.ExportParams, call: Call) -> results.ExportResult:
        text = await self._ask(call, params, lambda s: self._library.export_all([s], params.format))
        return {"text": text}

    async def history(self, params: wire.SessionParams, call: Call) -> results.HistoryResult:
        return await self._ask(call, params, self._library.history)

    async def undo(self, params: wire.UndoParams, call: Call) -> results.UndoResult:
        if params.change is not None or params.session_id is None:
            return await self.live.undo(call.token, change=params.change, run_only=params.run)
        return await self.live.change(
            params.session_id, params.agent, call.token, self._library.undo
        )

    async def redo(self, params: wire.RedoParams, call: Call) -> results.UndoResult:
        return await self.live.redo(call.token, change=params.change)

    async def mark_all(self, params: wire.MarkAllParams, call: Call) -> results.MarkAllResult:
        names = [(each.session_id, each.agent) for each in params.sessions]
        return await self.live.mark_all(names, call.token, params.pinned, params.hidden)

    async def mark(self, params: wire.MarkParams, call: Call) -> results.MarkResult:
        return await self._change(
            call, params, lambda session: self._library.mark(session, params.pinned, params.hidden)
        )

    async def resume(self, params: wire.ResumeParams, call: Call) -> results.ResumeResult:
        return await self._change(
            call, params, lambda s: self._library.resume(s, params.cwd, fork=params.fork)
        )

    async def continue_in(self, params: wire.ContinueParams, call: Call) -> results.ResumeResult:
        return await self._ask(
            call, params, lambda s: self._library.continue_in(s, params.into, params.cwd)
        )

    async def model(self, params: wire.NoParams, call: Call) -> results.ModelResult:
        return self._library.model()

    async def describe(self, params: wire.NoParams, call: Call) -> results.DescribeResult:
        return await asyncio.to_thread(self._library.describe)

    async def set_model(self, params: wire.SetModelParams, call: Call) -> results.ModelResult:
        return await self.live.set_model(params.fast_model, params.base_url, params.api_key_env)

    async def decline_offer(self, params: wire.NoParams, call: Call) -> results.Empty:
        await asyncio.to_thread(self._library.decline_offer)
        return {}

    async def try_model(self, params: wire.TrialParams, call: Call) -> results.TrialResult:
        overrides = params.model_dump(by_alias=True)
        return await self.live.until_stopped(self._library.try_model(overrides), call.token)

    async def title_all(self, params: wire.TitleAllParams, call: Call) -> results.TitleAllResult:
        def say(progress: RunProgress) -> None:
            done, total, waiting = progress
            pause = f"; waiting {ceil(waiting)} s" if waiting else ""
            report(f"{done} of {total}{pause}", done, total)

        given = params.sessions
        names = None if given is None else [(each.session_id, each.agent) for each in given]
        request = BacklogRequest(
            _filters(params), names, params.limit, params.redo, params.stale, params.change
        )
        async with self._progress.shown(
            call, "Titling sessions", create=not params.dry_run
        ) as report:
            return await self.live.title_all(
                request, dry_run=params.dry_run, token=call.token, progress=say
            )

    async def _rename(
        self, call: Call, params: wire.SessionParams, request: RenameRequest
    ) -> results.RenameResult:
        asks_model = request in ("sentence", "kebab")
        title = "Making a title" if asks_model else "Renaming session"
        async with self._progress.shown(call, title):
            return await self.live.rename(params.session_id, params.agent, request, call.token)

    async def _ask(self, call: Call, params: wire.SessionParams, ask: Callable[[Handle], T]) -> T:
        session = await self.live.find(params.session_id, params.agent, call.token)
        async with self._page_slot(call):
            return await call.token.race(asyncio.to_thread(ask, session))

    async def _change(
        self, call: Call, params: wire.SessionParams, act: Callable[[Handle], T]
    ) -> T:
        return await self.live.change(params.session_id, params.agent, call.token, act)

    @asynccontextmanager
    async def _page_slot(self, call: Call) -> AsyncIterator[None]:
        """Backpressure: pages are large, so wait until the client has read the last ones."""
        async with self._pages:
            await self._drained()
            call.token.check()
            yield


def _filters(params: wire.FilterParams) -> Filters:
    return Filters(*(getattr(params, name) for name in Filters._fields))


def _rename_request(params: wire.RenameParams) -> RenameRequest:
    if params.clear:
        return "clear"
    if params.title is not None:
        return Typed(params.title)
    return "sentence" if params.args is None else parse_args(params.args)
