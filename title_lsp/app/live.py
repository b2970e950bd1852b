"""A library that stays current: the indexer, the change feed, background titles and polling."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import TypeVar

from title_lsp.app.cancellation import Token
from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import Filters
from title_lsp.app.titles.backlog import RunProgress
from title_lsp.app.titles.rename_args import RenameRequest
from title_lsp.app.titles.trigger import Trigger
from title_lsp.errors import Failure, not_found
from title_lsp.indexing.feed import ChangeFeed, Listener
from title_lsp.indexing.process import IndexerProcess, task_of
from title_lsp.protocol import results
from title_lsp.session import FedMessage, Handle
from title_lsp.system.files import file_stamp
from title_lsp.tasks import spawn
from title_lsp.workspace import Workspace

__all__ = ["Listener", "Live"]

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 1.0
_LONGEST_TICK = 30.0
_POLLING_SHARE = 0.002


class Live:
    """Its methods run on the event loop, and leave all waiting for files to threads."""

    def __init__(
        self, library: Library, listener: Listener, indexer: IndexerProcess, *, everywhere: bool
    ) -> None:
        """Use `start`."""
        self.library = library
        self._listener = listener
        self._everywhere = everywhere
        self._namer = library.titles.namer
        self._feed = ChangeFeed(
            library.repository,
            listener,
            indexer,
            start_indexer=lambda: IndexerProcess(
                library.settings, library.workspace.folders, quiet=indexer.quiet
            ),
            on_title=lambda key: spawn(self._namer.reconsider(key)),
            on_reply=lambda session: spawn(self._on_reply(session)),
        )
        library.leave_scanning(lambda: self._feed.scanned)
        self._trigger = Trigger(
            self._namer,
            library.failures,
            lambda: library.settings,
            announce=self._feed.catch_up,
            complain=listener.problem,
        )
        self._reported: set[str] = set()
        self._configuring = asyncio.Lock()
        self._stopping = Token()
        self._running: set[str] | None = None
        self._report_settings()
        self._polling = [spawn(self._repeat(self._look_around)), spawn(self._repeat(self._deliver))]

    @classmethod
    async def start(
        cls,
        library: Library,
        listener: Listener,
        indexer: IndexerProcess | None = None,
        *,
        everywhere: bool = False,
        quiet: bool = False,
    ) -> "Live":
        """With `everywhere`, replies in every project are titled, and not only the workspace's."""
        folders = library.workspace.folders
        await asyncio.to_thread(getattr, library, "titles")  # Its imports are slow.
        if not indexer:
            indexer = await asyncio.to_thread(
                IndexerProcess, library.settings, folders, quiet=quiet
            )
        return cls(library, listener, indexer, everywhere=everywhere)

    async def started(self) -> None:
        """Wait until what was there at start-up can be told from what is new."""
        await self._feed.started()

    async def configure(self, given: object) -> None:
        await self._reconfigure(lambda: self.library.configure(given))

    def change_folders(self, added: Sequence[str], removed: Collection[str]) -> None:
        kept = [folder for folder in self.library.workspace.folders if folder not in removed]
        self.library.workspace = Workspace(dict.fromkeys([*kept, *added]))
        self._listener.list_changed()

    async def find(self, session_id: str, agent: str | None, token: Token) -> Handle:
        session = await asyncio.to_thread(self.library.find, session_id, agent)
        if not session:
            await token.race(self._feed.wait_for_scan())
            session = await asyncio.to_thread(self.library.find, session_id, agent)
        if not session:
            raise not_found(session_id)
        return session

    async def change(
        self, session_id: str, agent: str | None, token: Token, act: Callable[[Handle], T]
    ) -> T:
        """Run a use case that writes, in the order asked. The audience hears before the caller."""
        async with self._namer.in_order(session_id):
            result = await asyncio.to_thread(act, await self.find(session_id, agent, token))
        await self._feed.catch_up()
        return result

    async def turn(
        self,
        session_id: str,
        messages: Sequence[FedMessage],
        cwd: str | None,
        interactive: bool,
        token: Token,
    ) -> results.TurnResult:
        cwd = cwd or next(iter(self.library.workspace.folders), None) or os.getcwd()
        async with self._namer.in_order(session_id):
            session, replied = await asyncio.to_thread(
                self.library.recorder.record, session_id, messages, cwd, interactive
            )
            token.check()
            titling = await self._trigger.on_reply(session, token) if replied else "no_reply"
        return {"sessionId": session_id, "titling": titling}

    async def rename(
        self, session_id: str, agent: str | None, wish: RenameRequest, token: Token
    ) -> results.RenameResult:
        async def find() -> Handle:
            session = await self.find(session_id, agent, token)
            self.library.recorder.touch(session)
            return session

        result = await self._namer.rename(session_id, find, wish, token)
        await self._feed.catch_up()
        return result

    async def undo_last(self, token: Token, *, run_only: bool = False) -> results.UndoResult:
        await token.race(self._feed.wait_for_scan())
        result = await asyncio.to_thread(self.library.undo, None, run_only=run_only)
        await self._feed.catch_up()
        return result

    async def close(self, session_id: str, agent: str | None, token: Token) -> results.CloseResult:
        async with self._namer.in_order(session_id):
            session = await self.find(session_id, agent, token)
            self._namer.abort(session.key, "closing the session")
            self._trigger.forget_retry(session.key)
            await asyncio.to_thread(self.library.recorder.close, session)
        return {"sessionId": session_id}

    async def title_all(
        self,
        filters: Filters,
        *,
        limit: int | None,
        redo: bool,
        dry_run: bool,
        token: Token,
        progress: Callable[[RunProgress], object],
    ) -> results.TitleAllResult:
        self._stopping.on_fire(token.fire)
        await token.race(self._feed.wait_for_scan())
        sessions = await asyncio.to_thread(self.library.untitled, filters, redo=redo, limit=limit)
        if dry_run:
            return {"untitled": len(sessions), "titled": 0, "failed": 0}
        desk = self.library.titles
        result = await desk.title_all(sessions, redo=redo, token=token, progress=progress)
        await self._feed.catch_up()
        return result

    async def until_stopped(self, work: Awaitable[T], token: Token) -> T:
        forget = self._stopping.on_fire(token.fire)
        try:
            return await token.race(work)
        finally:
            forget()

    def stop(self) -> None:
        """End all work that has not begun to write."""
        self._stopping.fire(Failure("aborted", "The server is shutting down."))
        self._namer.stop()
        for task in self._polling:
            task.cancel()
        self._feed.stop()

    async def finish(self) -> None:
        """After `stop`: wait for titles that are being written, and leave no process behind."""
        await self._namer.idle()
        await self.library.titles.titler.aclose()
        await asyncio.to_thread(self.library.recorder.close_all)

    async def end(self) -> None:
        self.stop()
        await self.finish()

    async def _on_reply(self, session: Handle) -> None:
        # A fed session is the business of the server that feeds it, whose client can cancel.
        if session.agent != self.library.repository.fed.name and (
            self._everywhere
            or await asyncio.to_thread(self.library.workspace.titles_unasked, session.cwd)
        ):
            await self._trigger.try_title(session)

    async def _reconfigure(self, load: Callable[[], None]) -> None:
        async with self._configuring:
            before = task_of(self.library.settings)
            await asyncio.to_thread(load)
            self._report_settings()
            if task_of(self.library.settings) != before:
                await self._feed.restart()
                self._listener.list_changed()

    def _report_settings(self) -> None:
        library = self.library
        problems = [
            Failure("invalid_params", text, remedy="edit_settings")
            for text in (*library.loaded.mistakes, *library.warnings)
        ]
        try:
            if library.settings.fast_model:
                library.model()
        except Failure as failure:
            problems.append(failure)
        for problem in problems:
            if str(problem) not in self._reported:
                self._listener.problem(problem)
        self._reported = set(map(str, problems))

    async def _repeat(self, poll: Callable[[], Awaitable[float]]) -> None:
        """`poll` gives the processor time that it took, which sets the pace."""
        await self.started()
        while True:
            try:
                pause = min(max(_TICK, await poll() / _POLLING_SHARE), _LONGEST_TICK)
            except Exception:
                logger.exception("Polling failed, and goes on.")
                pause = 2 * _TICK
            await asyncio.sleep(pause)

    async def _look_around(self) -> float:
        """Notice what raises no event: an edit of `config.toml`, and an agent that exits."""
        library, before = self.library, self._running
        stamp, self._running = await asyncio.to_thread(
            lambda: (file_stamp(library.folders.config_file), library.running())
        )
        if stamp != library.config_stamp:
            await self._reconfigure(library.reload)
        if before not in (None, self._running):
            self._listener.list_changed()
        return 0

    async def _deliver(self) -> float:
        def look() -> tuple[list[Handle], float]:
            started, sessions = time.thread_time(), []
            with suppress(Failure):
                sessions = self.library.deliverable()
            return sessions, time.thread_time() - started

        sessions, cost = await asyncio.to_thread(look)
        for session in sessions:
            await asyncio.to_thread(self.library.deliver, session)
        return cost
