"""Saves updates on a thread, so that the next batch is parsed while SQLite indexes words."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from title_lsp.store.index import Index, Saved
from title_lsp.store.rows import Update

# Other writers poll for the lock, and would never find it free between two batches.
_GAP_SECONDS = 0.002


class Saver:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._thread = ThreadPoolExecutor(1)
        self._finished = 0.0

    def start(self, updates: Sequence[Update]) -> Future[Saved]:
        """Returns once the save no longer competes for the interpreter. See `Index.save`."""
        free = threading.Event()

        def save() -> Saved:
            time.sleep(max(0, self._finished + _GAP_SECONDS - time.monotonic()))
            try:
                return self._index.save(updates, free.set) if updates else Saved([], [])
            finally:
                self._finished = time.monotonic()
                free.set()

        saved = self._thread.submit(save)
        free.wait()
        return saved
