"""Follows the index's log of changes, whichever process wrote them."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from title_lsp.errors import Failure
from title_lsp.indexing.process import Event, IndexerProcess
from title_lsp.indexing.repository import Repository
from title_lsp.protocol.results import TitleChanged
from title_lsp.session import Handle, Key
from title_lsp.store.index.rows import Change, Position
from title_lsp.tasks import spawn
from title_lsp.times import epoch_time

logger = logging.getLogger(__name__)

_CHANGES_AT_ONCE = 500
_RESTART_SECONDS = 1.0
_RESTARTS = 5
_SCAN_CHECK_SECONDS = 0.05
# File times come from a coarser clock than ours.
CLOCK_SLACK = 0.05
# An agent may date a long reply by its start. A reply older than this is from a copied file.
_OLDEST_NEW_REPLY = 1800
_CLOCK_DIFFERENCE = 300


class Listener(Protocol):
    def title_changed(self, change: TitleChanged) -> None: ...
    def list_changed(self) -> None: ...
    def problem(self, message: str | Failure) -> None: ...


class ChangeFeed:
    def __init__(
        self,
        repository: Repository,
        listener: Listener,
        indexer: IndexerProcess,
        *,
        start_indexer: Callable[[], IndexerProcess],
        on_title: Callable[[Key], object],
        on_reply: Callable[[Handle], object],
    ) -> None:
        self._repository = repository
        self._listener = listener
        self._start_indexer = start_indexer
        self._on_title = on_title
        self._on_reply = on_reply
        self._position: Position | None = None
        self._started = indexer.started
        self._replies: dict[Key, str] = {}
        """For each session that changed since the start, the time of its last new reply."""
        self._events: asyncio.Queue[tuple[IndexerProcess, Event]] = asyncio.Queue()
        self._reading = asyncio.Lock()
        self._position_known = asyncio.Event()
        self._error: Failure | None = None
        self._crashes = 0
        self._attach(indexer)
        self._task = spawn(self._run())

    async def started(self) -> None:
        """Wait until the log's position at start-up is known."""
        await self._position_known.wait()

    async def wait_for_scan(self) -> None:
        while not await asyncio.to_thread(self._repository.is_scanned):
            if self._error:
                raise self._error
            await asyncio.sleep(_SCAN_CHECK_SECONDS)

    async def restart(self) -> None:
        indexer = await asyncio.to_thread(self._start_indexer)
        self._indexer.stop()
        self._repository.scanned = ""
        self._error = None
        self._attach(indexer)

    def stop(self) -> None:
        self._fail_waiters(Failure("aborted", "The server is shutting down."))
        self._task.cancel()
        self._indexer.stop()

    async def catch_up(self) -> None:
        """Tell the listener of every change that the index has by now."""
        async with self._reading:
            while self._position:
                try:
                    self._position, changes = await asyncio.to_thread(
                        self._repository.index.changes, self._position, _CHANGES_AT_ONCE
                    )
                except Failure as failure:
                    logger.warning("%s", failure)
                    return
                roots = self._repository.selection().roots
                for change in changes:
                    if change.root in roots:
                        self._notify(change)
                if len(changes) < _CHANGES_AT_ONCE:
                    return

    def _notify(self, change: Change) -> None:
        self._listener.list_changed()
        if not change.session_id or change.removed:
            return
        session = Handle(change.agent, change.session_id, change.root, change.ref, change.cwd)
        # A file that was there at start-up, or was moved or restored, has no new reply or title.
        is_recent = change.modified >= self._started - CLOCK_SLACK
        is_new = is_recent and session.key not in self._replies
        last_reply = self._replies.setdefault(session.key, "") if is_recent else ""
        if change.retitled and (is_new or not change.appeared):
            self._listener.title_changed(_title_changed(session.id, change))
            self._on_title(session.key)
        now, replied_at = time.time(), change.replied_at or ""
        oldest = epoch_time(max(self._started, now - _OLDEST_NEW_REPLY))
        is_timely = oldest <= replied_at <= epoch_time(now + _CLOCK_DIFFERENCE)
        if is_recent and is_timely and replied_at > last_reply:
            self._replies[session.key] = replied_at
            self._on_reply(session)

    def _attach(self, indexer: IndexerProcess) -> None:
        self._indexer = indexer
        call = asyncio.get_running_loop().call_soon_threadsafe

        def pass_on(event: Event) -> None:
            with suppress(RuntimeError):  # The loop may have ended before the indexer.
                call(self._events.put_nowait, (indexer, event))

        indexer.listen(pass_on)

    async def _run(self) -> None:
        while True:
            sender, event = await self._events.get()
            if sender is self._indexer:
                try:
                    await self._handle(event)
                except Exception:
                    logger.exception("Following the index failed.")

    async def _handle(self, event: Event) -> None:
        match event["event"]:
            case "hello":
                self._position = self._position or Position(*event["position"])
                self._position_known.set()
            case "changed":
                await self.catch_up()
            case "scanned":
                self._repository.scanned, self._error, self._crashes = event["generation"], None, 0
                self._listener.list_changed()
            case "problem":
                self._listener.problem(event["message"])
            case "stalled":
                self._fail_waiters(Failure("write_failed", event["message"]))
            case "ended":
                self._crashes += 1
                if self._crashes <= _RESTARTS:
                    await asyncio.sleep(_RESTART_SECONDS)
                    await self.restart()
                else:
                    message = "The indexer keeps stopping. See the server's log, then restart it."
                    self._listener.problem(message)
                    self._fail_waiters(Failure("write_failed", message))

    def _fail_waiters(self, error: Failure) -> None:
        """Fail the requests that are waiting for a scan."""
        self._error = error
        self._position_known.set()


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
