"""Standard input and output on threads, so that a slow client never blocks the event loop."""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress

from title_lsp.lsp.framing import Received, Refused, read_frames

_CONGESTED_BACKLOG = 8 * 1024 * 1024
_MAX_BACKLOG = 256 * 1024 * 1024

Frame = Received | Refused | None
"""None is the end of input."""


class Input:
    def __init__(self) -> None:
        self.first: Frame = None
        self._arrived = threading.Event()
        self._receivers: queue.SimpleQueue[Callable[[Frame], object]] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def wait_for_first(self, seconds: float) -> None:
        self._arrived.wait(seconds)

    def deliver_to(self, receive: Callable[[Frame], object]) -> None:
        """No more is read until `receive` returns."""
        self._receivers.put(receive)

    def _read(self) -> None:
        with open(0, "rb", closefd=False) as stream:
            frames = read_frames(stream)
            frame = self.first = next(frames, None)
            self._arrived.set()
            receive = self._receivers.get()
            with suppress(OSError):
                while frame:
                    receive(frame)
                    frame = next(frames, None)
            receive(None)


class Output:
    def __init__(self) -> None:
        self.on_lost: Callable[[], object] = lambda: None
        # Whatever else prints now goes to stderr, and not into the protocol.
        self._stream = open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(2, 1)
        self._queue: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._queued = self._written = 0
        threading.Thread(target=self._drain, daemon=True).start()

    @property
    def backlog(self) -> int:
        return self._queued - self._written

    @property
    def congested(self) -> bool:
        return self.backlog > _CONGESTED_BACKLOG

    def write(self, data: bytes) -> None:
        if self.backlog > _MAX_BACKLOG:
            self.on_lost()
        else:
            self._queued += len(data)
            self._queue.put(data)

    def close(self) -> None:
        """Part of pygls's writer interface. The stream closes with the process."""

    def _drain(self) -> None:
        while True:
            data = self._queue.get()
            try:
                self._stream.write(data)
                self._stream.flush()
            except OSError:
                self.on_lost()
            self._written += len(data)
