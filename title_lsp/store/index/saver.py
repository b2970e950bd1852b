"""Saves updates on a thread, so that the next batch is parsed while SQLite indexes words."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from title_lsp.store.index.index import Index, Saved
from title_lsp.store.index.rows import Update

# Other writers poll for the lock, and would never find it free without a gap between batches.
_GAP_SECONDS = 0.002
# Large batches cost less to index, but block other writers for longer.
_BATCH_BYTES, _BATCH_BYTES_CONTENDED = 1024 * 1024, 96 * 1024
_CONTENDED_SECONDS = 5


class Saver:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._thread = ThreadPoolExecutor(1)
        self._finished = self._contended_until = 0.0
        self._logged: range | None = None

    @property
    def batch_bytes(self) -> int:
        """How much text the next batch should have."""
        return _BATCH_BYTES_CONTENDED if time.monotonic() < self._contended_until else _BATCH_BYTES

    def start(self, updates: Sequence[Update]) -> Future[Saved]:
        """Returns once the save no longer competes for the GIL. See `Index.save`."""
        free = threading.Event()

        def save() -> Saved:
            time.sleep(max(0, self._finished + _GAP_SECONDS - time.monotonic()))
            try:
                return self._save(updates, free.set) if updates else Saved([], [])
            finally:
                self._finished = time.monotonic()
                free.set()

        saved = self._thread.submit(save)
        free.wait()
        return saved

    def _save(self, updates: Sequence[Update], on_bulk_work: Callable[[], object]) -> Saved:
        saved = self._index.save(updates, on_bulk_work)
        if self._logged and self._logged.stop != saved.logged.start:
            self._contended_until = time.monotonic() + _CONTENDED_SECONDS
        self._logged = saved.logged
        return saved
