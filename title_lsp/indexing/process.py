"""Starts the indexer and collects its events. Light, so that it can run before pygls loads."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

Event = dict[str, Any]


class IndexerProcess:
    def __init__(self, agents: Sequence[str] | None, folders: Sequence[str]) -> None:
        self.agents = agents
        self.started = time.time()
        self._listener: Callable[[Event], object] | None = None
        self._early: list[Event] = []
        self._handover = threading.Lock()
        # -P keeps the working folder, which is the user's project, off the import path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "title_lsp.indexing.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(json.dumps({"agents": agents, "folders": folders}).encode())
            self._process.stdin.write(b"\n")
            self._process.stdin.flush()
        threading.Thread(target=self._collect, daemon=True).start()

    def listen(self, listener: Callable[[Event], object]) -> None:
        """The listener gets every event from the first, on any thread, and last `ended`."""
        with self._handover:
            self._listener = listener
            for event in self._early:
                listener(event)
            self._early.clear()

    def stop(self) -> None:
        # It writes only in transactions, so it can be ended anywhere.
        self._process.kill()
        self._process.wait()

    def _collect(self) -> None:
        for line in self._process.stdout or ():
            if line.endswith(b"\n"):
                self._deliver(json.loads(line))
        self._process.wait()
        self._deliver({"event": "ended"})

    def _deliver(self, event: Event) -> None:
        with self._handover:
            (self._listener or self._early.append)(event)
