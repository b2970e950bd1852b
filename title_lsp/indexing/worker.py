"""The server's child process, which keeps the index current.

Parsing here keeps the server's replies prompt, and overlaps the first scan with its start-up.
It takes its task as one JSON line on stdin, writes events as JSON lines, and ends with stdin.
"""

import gc
import json
import logging
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from title_lsp.agents.source import Busy, Gone, Polled, Source, Watch
from title_lsp.errors import Failure
from title_lsp.indexing import watcher
from title_lsp.indexing.backups import Backups
from title_lsp.indexing.labels import guess_label
from title_lsp.indexing.repository import Repository
from title_lsp.indexing.scanner import Scanner
from title_lsp.store.index.rows import Position
from title_lsp.store.ledger.ledger import Head
from title_lsp.system.folders import is_on_network, own_folders
from title_lsp.workspace import Workspace

_TICK = 0.5
_POLL_SECONDS = 1.0
_RETRY_SECONDS = 2.0
# The system drops events when too many come at once, and does not always say so.
_SURVEY_SECONDS = 900.0
_POLLING_SHARE = 0.002
_RECENT_POLLED = 16
_MAX_CHANGED_PATHS = 2000
# A purge rewrites the index, so it waits for more to collect, and gets only a share of the time.
_PURGE_DELAY = 1.0
_PURGING_SHARE = 0.05
_LABELS_AT_ONCE = 25


class Indexer:
    def __init__(self, repository: Repository, workspace: Workspace, keep: str) -> None:
        self._repository = repository
        self._scanner = Scanner(repository, workspace, self._report)
        self._backups = Backups(repository, keep, self._report)
        self._events: queue.SimpleQueue[watcher.Event] = queue.SimpleQueue()
        self._watcher = watcher.Watcher(self._events.put)
        self._reported: set[str] = set()
        self._sent_hello = False
        self._polling = watcher.polling_is_forced()
        # NFS raises no event for a change from another machine.
        self._misses_events = watcher.misses_appends() or is_on_network(Path.home())
        self._next_survey = self._next_poll = self._next_retry = 0.0
        self._retry_seconds = _RETRY_SECONDS
        self._position = Position("", 0)
        self._surveyed = self._scanned = ""
        self._ledger_head = Head()
        self._ledger_identity: object = None
        self._stamps: dict[Source, list[Polled]] = {}
        self._may_lack_labels = True
        self._needs_merge = False
        self._purge_at: float | None = 0.0
        self._no_purge_before = 0.0
        self._unreadable: object = None

    def run(self) -> None:
        while True:
            try:
                self._step()
            except Failure as failure:
                self._report(str(failure))
                _send(event="stalled", message=str(failure))
                self._next_survey, self._scanned = 0, ""
                time.sleep(_RETRY_SECONDS)

    def _step(self) -> None:
        if time.monotonic() >= self._next_survey:
            self._survey()
        if self._scanner.behind:
            self._scanner.work()
        self._announce()
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + _POLL_SECONDS
            self._poll()
        busy = self._scanner.behind or self._update_next_copy() or self._store_labels()
        if idle := not (busy or self._merge()):
            self._purge()
        with suppress(queue.Empty):
            self._handle_event(self._events.get(timeout=_TICK if idle else 0))
            while True:
                self._handle_event(self._events.get_nowait())

    def _survey(self) -> None:
        started = time.thread_time()
        position = self._repository.index.position()
        if not self._sent_hello:
            _send(event="hello", position=position)
            self._sent_hello = True
        self._surveyed = position.generation
        self._ledger_head = self._read_ledger_head()
        self._stamps = {source: _polled(source.watches()) for source in self._repository.sources}
        self._scanner.survey(self._repository.sources)
        self._scanner.follow_ledger()
        self._plan_purge()
        polled = max(_POLL_SECONDS, (time.thread_time() - started) / _POLLING_SHARE)
        self._next_survey = time.monotonic() + (polled if self._polling else _SURVEY_SECONDS)

    def _announce(self) -> None:
        position = self._repository.index.position()
        if position != self._position:
            self._position, self._may_lack_labels = position, True
            self._plan_purge()
            _send(event="changed")
        if position.generation != self._surveyed:
            self._next_survey = 0
        elif not self._scanner.behind and self._scanned != self._surveyed:
            # A session of which only our copy is left belongs to a complete list.
            self._backups.use_orphans()
            self._scanned, self._needs_merge = self._surveyed, True
            _send(event="scanned", generation=self._scanned)

    def _poll(self) -> None:
        """Look at what no watch covers."""
        watches = {source: source.watches() for source in self._repository.sources}
        if self._polling or self._misses_events:
            self._poll_recent()
        if not self._polling:
            self._watcher.follow(
                (watch, source)
                for source, each in watches.items()
                for watch in each
                if isinstance(watch, Path)
            )
        stamps = {source: _polled(each) for source, each in watches.items()}
        self._scanner.survey(source for source in stamps if stamps[source] != self._stamps[source])
        self._stamps = stamps
        self._retry_unread()
        self._poll_ledger()

    def _poll_recent(self) -> None:
        """A full survey of a large history is rare, but most changes are to the latest sessions."""
        for root, ref, stamp in self._repository.index.newest_stamps(_RECENT_POLLED):
            with suppress(Gone, Busy, KeyError):
                # The stored stamp may have a suffix that marks a file as not fully compared.
                if not stamp.startswith(self._repository.source(root).stamp(ref) or ""):
                    self._scanner.notice((root, ref))

    def _retry_unread(self) -> None:
        """A locked database or a half-written file may become readable with no further event."""
        if not self._scanner.unread:
            self._retry_seconds = _RETRY_SECONDS
        elif time.monotonic() >= self._next_retry:
            self._next_retry = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, _SURVEY_SECONDS)
            for place in list(self._scanner.unread):
                self._scanner.notice(place)

    def _poll_ledger(self) -> None:
        seen, self._ledger_head = self._ledger_head, self._read_ledger_head()
        if any(now < before for now, before in zip(self._ledger_head, seen, strict=True)):
            self._scanner.follow_ledger()
        elif seen != self._ledger_head:
            # The writer may have died before indexing, or use an index of another version.
            self._scanner.notice_in_ledger(self._repository.ledger.revisions(after=seen))

    def _read_ledger_head(self) -> Head:
        ledger = self._repository.ledger
        try:
            head = ledger.head()
        except Failure as failure:
            self._report(str(failure))
            return Head()
        with suppress(OSError):
            before, self._ledger_identity = self._ledger_identity, ledger.identity()
            if before not in (None, self._ledger_identity):
                self._next_survey = 0
                self._report(
                    f"The ledger {ledger.path} was removed or replaced. The held titles and pins "
                    "that only it had are missing, unless you restore it from a backup."
                )
        return head

    def _handle_event(self, event: watcher.Event) -> None:
        match event:
            case watcher.Changed(source, paths) if len(paths) <= _MAX_CHANGED_PATHS:
                self._scanner.survey_changed(source, paths)
            case watcher.Changed(source):
                self._scanner.survey([source])
            case watcher.Ready(sources):
                self._scanner.survey(sources)
            case watcher.Failed(cause):
                self._polling, self._next_survey = True, 0
                if cause:
                    self._report(
                        f"Cannot watch the agents' folders ({cause}), so they are polled instead. "
                        "On Linux, raise fs.inotify.max_user_watches and max_user_instances."
                    )

    def _update_next_copy(self) -> bool:
        """Bring one kept copy up to date. False if none is due."""
        self._backups.follow(self._position)
        # A store that becomes unreadable, or readable again, changes nothing in the index.
        scanner = self._scanner
        unreadable = [*scanner.unread, *filter(scanner.problems.get, scanner.problems)]
        if unreadable != self._unreadable:
            self._unreadable = unreadable
            self._backups.queue_all()
        return self._backups.copy_next()

    def _plan_purge(self) -> None:
        if self._purge_at is None:
            self._purge_at = max(time.monotonic() + _PURGE_DELAY, self._no_purge_before)

    def _purge(self) -> None:
        if self._purge_at is not None and (started := time.monotonic()) >= self._purge_at:
            self._purge_at = None
            self._scanner.purge()
            self._no_purge_before = started + (time.monotonic() - started) / _PURGING_SHARE
            if self._repository.index.has_residue():
                self._plan_purge()

    def _store_labels(self) -> bool:
        """Store a few labels before a list needs them. Returns False if none is missing."""
        index = self._repository.index
        missing = index.unlabelled(_LABELS_AT_ONCE) if self._may_lack_labels else []
        if missing:
            index.store_labels([(guess_label(index, n), n, revision) for n, revision in missing])
        self._may_lack_labels = bool(missing)
        return self._may_lack_labels

    def _merge(self) -> bool:
        """A scan leaves the word index in many segments, which slows every search."""
        self._needs_merge = self._needs_merge and not self._repository.index.merge_step()
        return self._needs_merge

    def _report(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            _send(event="problem", message=message)


def _polled(watches: Iterable[Watch]) -> list[Polled]:
    return [watch for watch in watches if isinstance(watch, Polled)]


def _send(**event: Any) -> None:
    try:
        print(json.dumps(event), flush=True)
    except OSError:
        os._exit(0)


def _exit_at_end_of_input() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    gc.set_threshold(50_000)  # Parsing makes many objects, and almost no cycles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="title-lsp: %(message)s")
    task = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_at_end_of_input, daemon=True).start()
    try:
        repository = Repository(own_folders(), task["agents"], task["homes"])
        Indexer(repository, Workspace(task["folders"]), task["keep"]).run()
    finally:
        # A plain exit would abort on the thread that is reading stdin.
        logging.exception("The indexer stopped.")
        os._exit(1)


if __name__ == "__main__":
    main()
