"""Keeps the index current while an agent is calling tools, and does nothing in between."""

import logging
import threading
import time

from title_lsp.app.library import Library
from title_lsp.errors import Failure

logger = logging.getLogger(__name__)

_WAIT = 3.0
_INTERVAL = 2.0
_IDLE = 30.0


class Scanning:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._last_call = 0.0
        self._thread: threading.Thread | None = None
        self._scanned = threading.Event()

    def wait(self) -> bool:
        """Whether the index is current. Waits only briefly for a scan."""
        self._last_call = time.monotonic()
        if not (self._thread and self._thread.is_alive()):
            self._scanned.clear()
            self._thread = threading.Thread(target=self._scan_until_idle, daemon=True)
            self._thread.start()
        return self._scanned.wait(_WAIT)

    def _scan_until_idle(self) -> None:
        while time.monotonic() < self._last_call + _IDLE:
            try:
                self._library.scan(logger.debug)
                self._scanned.set()
            except Failure as failure:
                logger.warning("%s", failure)
            time.sleep(_INTERVAL)
