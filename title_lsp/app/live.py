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
from title_lsp.app.titles.backlog import RunProgress
from title_lsp.app.titles.rename_args import RenameRequest
from title_lsp.app.titles.selecting import BacklogRequest
from title_lsp.app.titles.trigger import Trigger
from title_lsp.errors import Failure, not_found
from title_lsp.indexing.feed import ChangeFeed, Listener
from title_lsp.indexing.process import IndexerProcess, task_of
from title_lsp.protocol import results
from title_lsp.session import FedMessage, Handle
from title_lsp.system.files import file_stamp
from title_lsp.tasks import spawn
from title_lsp.workspace import Workspace

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 1.0
_MAX_TICK = 30.0
# The share of one core that each poll may use.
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
        self._titles = library.titles
        self._feed = ChangeFeed(
            library.repository,
            listener,
            indexer,
            start_indexer=lambda: IndexerProcess(
                library.settings, library.workspace.folders, quiet=indexer.quiet
            ),
            on_title=lambda key: spawn(self._titles.reconsider(key)),
            on_reply=lambda session: spawn(self._on_reply(session)),
        )
        self._trigger = Trigger(
            self._titles,
            library.repository,
            library.failures,
            announce=self._feed.catch_up,
            report=listener.problem,
        )
        self._reported: set[str] = set()
        self._configuring = asyncio.Lock()
        self._stopping = Token()
        self._running: dict[str, str | None] | None = None
        self._report_settings()
        polls = self._poll_config_and_agents, self._deliver, self._refresh_titles
        self._polling = [spawn(self._repeat(poll)) for poll in polls]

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
        """Wait until the indexer runs, so that any later reply counts as new."""
        await self._feed.started()

    async def scanned(self, token: Token) -> None:
        """Wait for the first scan, where an early answer would be wrong and not just incomplete."""
        await token.race(self._feed.wait_for_scan())

    async def configure(self, given: object) -> None:
        await self._reconfigure(lambda: self.library.configure(given))

    async def set_model(
        self, fast_model: str, base_url: str | None = None, api_key_env: str | None = None
    ) -> results.ModelResult:
        await self._reconfigure(lambda: self.library.set_model(fast_model, base_url, api_key_env))
        return self.library.model()

    def change_folders(self, added: Sequence[str], removed: Collection[str]) -> None:
        kept = [folder for folder in self.library.workspace.folders if folder not in removed]
        self.library.workspace = Workspace(dict.fromkeys([*kept, *added]))
        self._listener.list_changed()

    async def find(self, session_id: str, agent: str | None, token: Token) -> Handle:
        session = await asyncio.to_thread(self.library.find, session_id, agent)
        if not session:
            await self.scanned(token)
            session = await asyncio.to_thread(self.library.find, session_id, agent)
        if not session:
            raise not_found(session_id)
        return session

    async def change(
        self, session_id: str, agent: str | None, token: Token, act: Callable[[Handle], T]
    ) -> T:
        """Run a use case that writes, in request order, and notify the listener of it."""
        async with self._titles.in_order(session_id):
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
        async with self._titles.in_order(session_id):
            session, replied = await asyncio.to_thread(
                self.library.recorder.record, session_id, messages, cwd, interactive
            )
            token.check()
            titling = await self._trigger.on_reply(session, token) if replied else "no_reply"
        return {"sessionId": session_id, "titling": titling}

    async def rename(
        self, session_id: str, agent: str | None, request: RenameRequest, token: Token
    ) -> results.RenameResult:
        async with self._titles.in_order(session_id):
            session = await self.find(session_id, agent, token)
            self.library.recorder.touch(session)
            renaming = await self._titles.start_rename(session, request, token)
        return await self._announced(renaming)

    async def mark_all(
        self,
        names: Sequence[tuple[str, str | None]],
        token: Token,
        pinned: bool | None = None,
        hidden: bool | None = None,
    ) -> results.MarkAllResult:
        """`names` are ids with their agents."""
        sessions = [await self.find(*name, token) for name in names]
        work = asyncio.to_thread(self.library.mark_all, sessions, pinned, hidden)
        return await self._announced(work)

    async def undo(
        self, token: Token, *, change: str | None = None, run_only: bool = False
    ) -> results.UndoResult:
        await self.scanned(token)
        work = asyncio.to_thread(self.library.undo, change=change, run_only=run_only)
        return await self._announced(work)

    async def redo(self, token: Token, *, change: str | None = None) -> results.UndoResult:
        await self.scanned(token)
        return await self._announced(asyncio.to_thread(self.library.redo, change))

    async def close(self, session_id: str, agent: str | None, token: Token) -> results.CloseResult:
        async with self._titles.in_order(session_id):
            session = await self.find(session_id, agent, token)
            self._titles.abort(session.key, "closing the session")
            self._trigger.cancel_retry(session.key)
            await asyncio.to_thread(self.library.recorder.close, session)
        return {"sessionId": session_id}

    async def title_all(
        self,
        request: BacklogRequest,
        *,
        dry_run: bool,
        token: Token,
        progress: Callable[[RunProgress], object],
    ) -> results.TitleAllResult:
        forget = self._stopping.on_fire(token.fire)
        try:
            await self.scanned(token)
            backlog = await self.library.plan_titles(request)
            if dry_run:
                return backlog.estimate()
            return await self._announced(backlog.run(token, progress))
        finally:
            forget()

    async def until_stopped(self, work: Awaitable[T], token: Token) -> T:
        forget = self._stopping.on_fire(token.fire)
        try:
            return await token.race(work)
        finally:
            forget()

    def stop(self) -> None:
        """End all work that has not begun to write."""
        self._stopping.fire(Failure("aborted", "The server is shutting down."))
        self._titles.stop()
        for task in self._polling:
            task.cancel()
        self._feed.stop()

    async def finish(self) -> None:
        """After `stop`: wait for titles that are being written, and leave no process behind."""
        await self._titles.aclose()
        await asyncio.to_thread(self.library.recorder.close_all)

    async def end(self) -> None:
        self.stop()
        await self.finish()

    async def _announced(self, work: Awaitable[T]) -> T:
        """Await `work`, and notify the listener of its changes before returning its result."""
        result = await work
        await self._feed.catch_up()
        return result

    def _may_title_folder(self, folder: str) -> bool:
        return self._everywhere or self.library.workspace.titles_unasked(folder)

    async def _on_reply(self, session: Handle) -> None:
        # A fed session is titled by the server that feeds it, whose client can cancel.
        is_fed = session.agent == self.library.repository.fed.name
        if not is_fed and await asyncio.to_thread(self._may_title_folder, session.cwd):
            await self._trigger.try_title(session)

    async def _refresh_titles(self) -> float:
        if self.library.settings.refresh_titles:
            with suppress(Failure):
                return await self._trigger.refresh_one(self._may_title_folder)
        return 0

    async def _reconfigure(self, load: Callable[[], object]) -> None:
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
            for text in (*library.mistakes, *library.warnings)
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
        """`poll` returns the processor time that it took. A costly one runs less often."""
        await self.started()
        while True:
            try:
                pause = min(max(_TICK, await poll() / _POLLING_SHARE), _MAX_TICK)
            except Exception:
                logger.exception("Polling failed. It will be retried.")
                pause = 2 * _TICK
            await asyncio.sleep(pause)

    async def _poll_config_and_agents(self) -> float:
        """Poll, because no event reports an edit of `config.toml` or an agent's exit."""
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
        def find_deliverable() -> tuple[list[Handle], float]:
            started, sessions = time.thread_time(), []
            with suppress(Failure):
                sessions = self.library.deliverable()
            return sessions, time.thread_time() - started

        sessions, cost = await asyncio.to_thread(find_deliverable)
        for session in sessions:
            await asyncio.to_thread(self.library.deliver, session)
        return cost
