"""The server's child process, which keeps the index current.

Parsing here keeps the server's replies prompt, and overlaps the first scan with its start-up.
It takes its task as one JSON line on stdin, writes events as JSON lines, and ends with stdin.
"""

import json
import logging
import os
import queue
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from title_lsp.errors import Failure
from title_lsp.folders import own_folders
from title_lsp.indexing import watcher
from title_lsp.indexing.catalog import Catalog
from title_lsp.indexing.labels import guess_label
from title_lsp.indexing.scanner import Scanner
from title_lsp.store.index import Damaged, Position
from title_lsp.workspace import Workspace

_TICK = 0.4
_POLL_SECONDS = 1.0
_RETRY_SECONDS = 2.0
# The system drops events when too many come at once, and does not always say so.
_SURVEY_SECONDS = 900.0
_FLOOD = 2000
_LABELS_AT_ONCE = 25


class Indexer:
    def __init__(self, catalog: Catalog, workspace: Workspace) -> None:
        self._catalog = catalog
        self._scanner = Scanner(catalog, workspace, self._report)
        self._events: queue.SimpleQueue[watcher.Event] = queue.SimpleQueue()
        self._watcher = watcher.Watcher(catalog.agents, self._events.put)
        self._reported: set[str] = set()
        self._greeted = False
        self._polling = False
        self._next_survey = self._next_tick = 0.0
        self._position = Position("", 0)
        self._surveyed = self._scanned = ""
        self._ledger_head = 0
        self._outside: dict[str, object] = {}
        self._unlabelled: list[tuple[int, int]] | None = None

    def run(self) -> None:
        while True:
            try:
                self._step()
            except Failure as failure:
                self._next_survey = 0
                if not isinstance(failure, Damaged):
                    self._report(str(failure))
                    _send(event="stalled", message=str(failure))
                    self._scanned = ""
                    time.sleep(_RETRY_SECONDS)

    def _step(self) -> None:
        if time.monotonic() >= self._next_survey:
            self._survey()
        if self._scanner.behind:
            self._scanner.work()
        self._announce()
        if time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK
            self._poll()
        idle = not self._scanner.behind and not self._label()
        try:
            self._take(self._events.get(timeout=_TICK if idle else 0))
            while True:
                self._take(self._events.get_nowait())
        except queue.Empty:
            pass

    def _survey(self) -> None:
        started = time.monotonic()
        position = self._catalog.index.position()
        self._surveyed = position.generation
        self._ledger_head = self._read_ledger_head()
        self._outside = {agent.name: agent.outside_stamp() for agent in self._catalog.agents}
        sizes = self._scanner.survey(self._catalog.agents)
        if not self._greeted:
            _send(event="hello", position=position, sizes=sizes)
            self._greeted = True
        now = time.monotonic()
        polled = max(_POLL_SECONDS, 20 * (now - started))
        self._next_survey = now + (polled if self._polling else _SURVEY_SECONDS)

    def _announce(self) -> None:
        position = self._catalog.index.position()
        if position != self._position:
            self._position, self._unlabelled = position, None
            _send(event="changed")
        if position.generation != self._surveyed:
            self._next_survey = 0
        elif not self._scanner.behind and self._scanned != self._surveyed:
            self._scanned = self._surveyed
            _send(event="scanned", generation=self._scanned)

    def _poll(self) -> None:
        """Look at what no watch covers."""
        self._watcher.follow_roots()
        for agent in self._catalog.agents:
            if (stamp := agent.outside_stamp()) != self._outside[agent.name]:
                self._outside[agent.name] = stamp
                self._scanner.survey([agent])
        seen, self._ledger_head = self._ledger_head, self._read_ledger_head()
        if seen != self._ledger_head:
            if not 0 < seen < self._ledger_head:
                self._next_survey = 0
                return
            # The writer may have died before indexing, or use an index of another version.
            roots = self._catalog.selection().roots
            for _, session_id in self._catalog.ledger.last_ids(after=seen):
                for row in self._catalog.queries.copies(roots, session_id):
                    self._scanner.notice(self._catalog.agent(row.agent), Path(row.path))

    def _read_ledger_head(self) -> int:
        try:
            return self._catalog.ledger.head()
        except Failure as failure:
            self._report(str(failure))
            return 0

    def _take(self, event: watcher.Event) -> None:
        if isinstance(event, watcher.Changed):
            agent, paths = event
            if len(paths) > _FLOOD or any(map(agent.may_hold_transcripts, paths)):
                self._scanner.survey([agent])
            affected = {transcript for path in paths for transcript in agent.affected(path)}
            # The last noticed is read first, and a moved file's new name must precede its old.
            for transcript in sorted(affected, key=os.path.lexists):
                self._scanner.notice(agent, transcript)
            return
        self._polling = isinstance(event, watcher.Failed)
        self._next_survey = 0
        if isinstance(event, watcher.Failed):
            self._report(
                f"Cannot watch the agents' folders ({event.cause}), so they are polled instead. "
                "On Linux, raise fs.inotify.max_user_watches and max_user_instances."
            )

    def _label(self) -> bool:
        """Store a few labels ahead of the lists that need them. False if none is missing."""
        index = self._catalog.index
        if self._unlabelled is None:
            self._unlabelled = index.unlabelled()
        if not self._unlabelled:
            return False
        newest = self._unlabelled[-_LABELS_AT_ONCE:]
        del self._unlabelled[-_LABELS_AT_ONCE:]
        index.store_labels([(guess_label(index, key), key, revision) for key, revision in newest])
        return True

    def _report(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            _send(event="problem", message=message)


def _send(**event: Any) -> None:
    try:
        print(json.dumps(event), flush=True)
    except OSError:
        os._exit(0)


def _end_with_input() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="title-lsp: %(message)s")
    task = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_input, daemon=True).start()
    try:
        Indexer(Catalog(own_folders(), task["agents"]), Workspace(task["folders"])).run()
    finally:
        # A plain exit would abort on the thread that is reading stdin.
        logging.exception("The indexer stopped.")
        os._exit(1)


if __name__ == "__main__":
    main()
