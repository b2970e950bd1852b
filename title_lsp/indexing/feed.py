"""Follows the index's log of changes, whichever process wrote them."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from title_lsp.errors import Failure
from title_lsp.indexing.catalog import Catalog
from title_lsp.indexing.process import Event, IndexerProcess
from title_lsp.results import TitleChanged
from title_lsp.session import Session
from title_lsp.store.index import Change, Position
from title_lsp.tasks import spawn

logger = logging.getLogger(__name__)

_CHANGES_AT_ONCE = 500
_RESTART_SECONDS = 1.0
_RESTARTS = 5
_SCAN_CHECK_SECONDS = 0.05
# File times come from a coarser clock than ours.
_CLOCK_SLACK = 0.05


class Audience(Protocol):
    def title_changed(self, change: TitleChanged) -> None: ...
    def list_changed(self) -> None: ...
    def problem(self, message: str) -> None: ...


class Follower:
    def __init__(
        self,
        catalog: Catalog,
        audience: Audience,
        indexer: IndexerProcess,
        *,
        start_indexer: Callable[[], IndexerProcess],
        on_title: Callable[[str], object],
        on_reply: Callable[[Session], object],
    ) -> None:
        self.scanned = ""
        """The generation of the index whose first scan is over."""
        self._catalog = catalog
        self._audience = audience
        self._start_indexer = start_indexer
        self._on_title = on_title
        self._on_reply = on_reply
        self._position: Position | None = None
        self._seen: dict[str, int] = {}
        """For each transcript, how far its replies are known and so trigger nothing."""
        self._events: asyncio.Queue[tuple[IndexerProcess, Event]] = asyncio.Queue()
        self._reading = asyncio.Lock()
        self._greeted = asyncio.Event()
        self._trouble: Failure | None = None
        self._crashes = 0
        self._attach(indexer)
        self._task = spawn(self._run())

    async def started(self) -> None:
        """Wait until what was there at start-up can be told from what is new."""
        await self._greeted.wait()

    async def wait_for_scan(self) -> None:
        while (await asyncio.to_thread(self._catalog.index.position)).generation != self.scanned:
            if self._trouble:
                raise self._trouble
            await asyncio.sleep(_SCAN_CHECK_SECONDS)

    def restart(self) -> None:
        self._indexer.stop()
        self.scanned = ""
        self._attach(self._start_indexer())

    def stop(self) -> None:
        self._give_up(Failure("aborted", "The server is shutting down."))
        self._task.cancel()
        self._indexer.stop()

    async def catch_up(self) -> None:
        """Tell the audience of every change that the index holds by now."""
        async with self._reading:
            while self._position:
                try:
                    self._position, changes = await asyncio.to_thread(
                        self._catalog.index.changes, self._position, _CHANGES_AT_ONCE
                    )
                except Failure as failure:
                    logger.warning("%s", failure)
                    return
                roots = self._catalog.selection().roots
                for change in changes:
                    if change.root in roots:
                        self._take(change)
                if len(changes) < _CHANGES_AT_ONCE:
                    return

    def _take(self, change: Change) -> None:
        self._audience.list_changed()
        if not change.session_id:
            return
        # A file that was there at start-up, or was moved or restored, brings nothing new.
        recent = change.modified >= self._indexer.started - _CLOCK_SLACK
        is_new = change.path not in self._seen and recent
        seen = self._seen.get(change.path, 0 if is_new else change.reply_end)
        self._seen[change.path] = max(seen, change.reply_end)
        if change.retitled and (is_new or not change.appeared):
            self._audience.title_changed(_title_changed(change.session_id, change))
            self._on_title(change.session_id)
        if change.reply_end > seen:
            self._on_reply(Session(change.agent, change.session_id, Path(change.path), change.cwd))

    def _attach(self, indexer: IndexerProcess) -> None:
        self._indexer = indexer
        call = asyncio.get_running_loop().call_soon_threadsafe
        indexer.listen(lambda event: call(self._events.put_nowait, (indexer, event)))

    async def _run(self) -> None:
        while True:
            sender, event = await self._events.get()
            if sender is self._indexer:
                await self._handle(event)

    async def _handle(self, event: Event) -> None:
        match event["event"]:
            case "hello":
                self._position = self._position or Position(*event["position"])
                self._seen = event["sizes"] | self._seen
                self._greeted.set()
            case "changed":
                await self.catch_up()
            case "scanned":
                self.scanned, self._trouble, self._crashes = event["generation"], None, 0
                self._audience.list_changed()
            case "problem":
                self._audience.problem(event["message"])
            case "stalled":
                self._give_up(Failure("write_failed", event["message"]))
            case "ended":
                self._crashes += 1
                if self._crashes <= _RESTARTS:
                    await asyncio.sleep(_RESTART_SECONDS)
                    self.restart()
                else:
                    message = "The indexer keeps stopping. See the server's log, then restart it."
                    self._audience.problem(message)
                    self._give_up(Failure("write_failed", message))

    def _give_up(self, trouble: Failure) -> None:
        """Let nobody wait for a scan that is not coming."""
        self._trouble = trouble
        self._greeted.set()


def _title_changed(session_id: str, change: Change) -> TitleChanged:
    notice: TitleChanged = {
        "sessionId": session_id,
        "agent": change.agent,
        "held": bool(change.held),
    }
    if change.title:
        notice["title"] = change.title
    if change.source:
        notice["titleSource"] = change.source
    return notice
