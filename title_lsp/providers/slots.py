"""Limits how many calls run at once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Slots:
    """A semaphore with two queues, so that a waiting user goes before background work."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._background: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def hold(self, *, urgent: bool) -> AsyncIterator[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._background).append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            # A task can be cancelled after its turn came and before it woke.
            if turn.done() and not turn.cancelled():
                self._free += 1
                self._admit()

    def _admit(self) -> None:
        while self._free and (queue := self._urgent or self._background):
            turn = queue.popleft()
            if not turn.cancelled():
                self._free -= 1
                turn.set_result(None)
