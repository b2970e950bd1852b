"""Starts the indexer and collects its events. It imports little, to run before pygls loads."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from title_lsp.settings import Settings

Event = dict[str, Any]


def task_of(settings: Settings) -> dict[str, object]:
    """The settings that an indexer is started with. It must be restarted if they change."""
    return {"agents": settings.agents, "homes": settings.homes, "keep": settings.keep}


class IndexerProcess:
    def __init__(self, settings: Settings, folders: Sequence[str], *, quiet: bool = False) -> None:
        """`quiet` discards the indexer's log, for a terminal that the picker is drawing on."""
        self.quiet = quiet
        self.started = time.time()
        self._listener: Callable[[Event], object] | None = None
        self._early: list[Event] = []
        self._lock = threading.Lock()
        # -P keeps the working folder, which is the user's project, off the import path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "title_lsp.indexing.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
        )
        assert self._process.stdin
        with suppress(OSError):
            task = json.dumps({**task_of(settings), "folders": folders})
            self._process.stdin.write(f"{task}\n".encode())
            self._process.stdin.flush()
        threading.Thread(target=self._collect, daemon=True).start()

    def listen(self, listener: Callable[[Event], object]) -> None:
        """The listener gets every event from the first, on any thread, and last `ended`."""
        with self._lock:
            self._listener = listener
            for event in self._early:
                listener(event)
            self._early.clear()

    def stop(self) -> None:
        # It writes only in transactions, so it is safe to kill.
        self._process.kill()

    def _collect(self) -> None:
        for line in self._process.stdout or ():
            if line.endswith(b"\n"):
                self._deliver(json.loads(line))
        self._process.wait()
        self._deliver({"event": "ended"})

    def _deliver(self, event: Event) -> None:
        with self._lock:
            (self._listener or self._early.append)(event)
