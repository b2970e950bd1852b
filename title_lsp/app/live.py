"""A running server's use cases, wired together."""

import asyncio
import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Literal

from title_lsp import results
from title_lsp.agents.editor import FedMessage
from title_lsp.app.cancellation import Token
from title_lsp.app.listing import Listing, Request
from title_lsp.app.recorder import Recorder
from title_lsp.app.titles.backlog import Backlog, untitled_sessions
from title_lsp.app.titles.naming import Namer
from title_lsp.app.titles.rename_args import Wish
from title_lsp.app.titles.storing import Keeper
from title_lsp.app.titles.trigger import Trigger
from title_lsp.errors import Failure
from title_lsp.files import file_stamp
from title_lsp.folders import own_folders
from title_lsp.indexing.catalog import Catalog, not_found, unknown_agents
from title_lsp.indexing.feed import Audience, Follower
from title_lsp.indexing.process import IndexerProcess
from title_lsp.providers.endpoint import resolve_endpoint
from title_lsp.session import Session
from title_lsp.settings import Loaded, load_settings
from title_lsp.store.queries import Selection
from title_lsp.tasks import spawn
from title_lsp.workspace import Workspace

Scope = Literal["workspace", "all"]

_TICK = 1.0
_LONGEST_TICK = 30.0
_POLLING_SHARE = 0.002


class Service:
    def __init__(
        self,
        audience: Audience,
        options: object,
        folders: Sequence[str],
        indexer: IndexerProcess | None = None,
    ) -> None:
        """`indexer` is one that was started early, with the same options and folders."""
        self._audience = audience
        self._folders = own_folders()
        self._options = options
        self._config_stamp = file_stamp(str(self._folders.config_file))
        self._complaints: set[str] = set()
        loaded = load_settings(self._folders.config_file, options)
        self._workspace = Workspace(folders)
        self._catalog = Catalog(self._folders, loaded.settings.agents)
        self._keeper = Keeper(self._catalog)
        self._listing = Listing(self._catalog)
        self._recorder = Recorder(self._catalog, self._keeper.locks)
        self._namer = Namer(self._catalog, self._keeper, loaded.settings)
        self._follower = Follower(
            self._catalog,
            audience,
            indexer or self._start_indexer(),
            start_indexer=self._start_indexer,
            on_title=lambda session_id: spawn(self._namer.reconsider(session_id)),
            on_reply=self._on_reply,
        )
        self._trigger = Trigger(self._namer, self._folders, self._follower.catch_up)
        self._complain(loaded)
        self._stopping = Token()
        self._polling = spawn(self._poll())

    async def started(self) -> None:
        await self._follower.started()

    def configure(self, options: object) -> None:
        """Replace the editor's settings, and read the other layers again."""
        self._options = options
        loaded = load_settings(self._folders.config_file, options)
        before, self._namer.settings = self._namer.settings, loaded.settings
        self._complain(loaded)
        if loaded.settings.agents != before.agents:
            self._catalog.choose_agents(loaded.settings.agents)
            self._follower.restart()
            self._audience.list_changed()

    def change_folders(self, added: Sequence[str], removed: Collection[str]) -> None:
        kept = [folder for folder in self._workspace.folders if folder not in removed]
        self._workspace = Workspace(dict.fromkeys([*kept, *added]))
        self._audience.list_changed()

    async def turn(
        self,
        session_id: str,
        messages: Sequence[FedMessage],
        cwd: str | None,
        interactive: bool,
        token: Token,
    ) -> results.TurnResult:
        cwd = cwd or next(iter(self._workspace.folders), None) or os.getcwd()
        async with self._namer.in_order(session_id):
            session, replied = await asyncio.to_thread(
                self._recorder.record, session_id, messages, cwd, interactive
            )
            token.check()
            titling = await self._trigger.on_reply(session, token) if replied else "no_reply"
        return {"sessionId": session_id, "titling": titling}

    async def rename(self, session_id: str, wish: Wish, token: Token) -> results.RenameResult:
        async def find() -> Session:
            session = await self.find(session_id, token)
            self._recorder.touch(session)
            return session

        result = await self._namer.rename(session_id, find, wish, token)
        await self._follower.catch_up()
        return result

    async def close(self, session_id: str, token: Token) -> results.CloseResult:
        async with self._namer.in_order(session_id):
            self._namer.abort(session_id, "closing the session")
            await asyncio.to_thread(self._recorder.close, await self.find(session_id, token))
        return {"sessionId": session_id}

    async def list(
        self,
        scope: Scope,
        agents: Collection[str] | None,
        query: str,
        limit: int,
        cursor: str | None,
    ) -> results.ListResult:
        def page() -> results.ListResult:
            request = Request(self._select(scope, agents), limit, query, cursor)
            return self._listing.page(request, self._follower.scanned)

        return await asyncio.to_thread(page)

    async def read(
        self, session: Session, limit: int, cursor: str | None, token: Token
    ) -> results.ReadResult:
        return await token.race(asyncio.to_thread(self._listing.read, session, limit, cursor))

    async def title_all(
        self,
        scope: Scope,
        agents: Collection[str] | None,
        *,
        limit: int | None,
        redo: bool,
        dry_run: bool,
        token: Token,
        progress: Callable[[int, int], object],
    ) -> results.TitleAllResult:
        self._stopping.on_fire(token.fire)
        await token.race(self._follower.wait_for_scan())
        sessions = await asyncio.to_thread(
            untitled_sessions, self._catalog, self._select(scope, agents), redo=redo, limit=limit
        )
        total = len(sessions)
        backlog = Backlog(
            self._catalog, self._namer, sessions, redo=redo, progress=lambda n: progress(n, total)
        )
        if not dry_run:
            progress(0, total)
            await backlog.run(token)
            await self._follower.catch_up()
        return backlog.result

    def model(self) -> results.ModelResult:
        settings = self._namer.settings
        endpoint = resolve_endpoint(settings)
        name = settings.fast_model or ""
        return {"fastModel": name, "host": endpoint.host} if endpoint else {"fastModel": name}

    def stop(self) -> None:
        """End all work that has not begun to write."""
        self._stopping.fire(Failure("aborted", "The server is shutting down."))
        self._namer.stop()
        self._polling.cancel()
        self._follower.stop()

    async def close_all(self) -> None:
        await asyncio.to_thread(self._recorder.close_all)

    def _select(self, scope: Scope, agents: Collection[str] | None) -> Selection:
        folders = self._workspace.prefixes() if scope == "workspace" else ()
        return self._catalog.selection(agents, folders)

    async def find(self, session_id: str, token: Token) -> Session:
        session = await asyncio.to_thread(self._catalog.find, session_id)
        if not session:
            await token.race(self._follower.wait_for_scan())
            session = await asyncio.to_thread(self._catalog.find, session_id)
        if not session:
            raise not_found(session_id)
        return session

    def _on_reply(self, session: Session) -> None:
        async def trigger() -> None:
            async with self._namer.in_order(session.id):
                await self._trigger.on_reply(session, Token())

        # A fed session is the business of the server that feeds it, whose client can cancel.
        is_found = session.agent != self._catalog.editor.name
        if is_found and self._workspace.titles_unasked(session.cwd):
            spawn(trigger())

    def _start_indexer(self) -> IndexerProcess:
        return IndexerProcess(self._namer.settings.agents, self._workspace.folders)

    def _complain(self, loaded: Loaded) -> None:
        complaints = [*loaded.mistakes, *loaded.warnings, *unknown_agents(loaded.settings.agents)]
        try:
            if loaded.settings.fast_model:
                resolve_endpoint(loaded.settings)
        except Failure as failure:
            complaints.append(str(failure))
        for complaint in complaints:
            if complaint not in self._complaints:
                self._audience.problem(complaint)
        self._complaints = set(complaints)

    async def _poll(self) -> None:
        """Notice what raises no event: an agent that exits, and an edit of `config.toml`."""
        await self.started()
        running = None
        while True:
            was_running = running
            running, deliverable, cost = await asyncio.to_thread(self._look_around)
            if was_running not in (None, running):
                self._audience.list_changed()
            for session in deliverable:
                await asyncio.to_thread(self._keeper.deliver, session)
            if (stamp := file_stamp(str(self._folders.config_file))) != self._config_stamp:
                self._config_stamp = stamp
                self.configure(self._options)
            await asyncio.sleep(min(max(_TICK, cost / _POLLING_SHARE), _LONGEST_TICK))

    def _look_around(self) -> tuple[set[str], Sequence[Session], float]:
        running = {name for agent in self._catalog.agents for name in agent.running()}
        started = time.thread_time()
        deliverable = []
        if self._namer.settings.write_back:
            with suppress(Failure):
                deliverable = self._keeper.deliverable()
        return running, deliverable, time.thread_time() - started
