"""Limits how many calls run at once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


class Slots:
    """A semaphore in which urgent work interrupts background work."""

    def __init__(self, count: int) -> None:
        self._free = count
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._background: deque[asyncio.Future[None]] = deque()
        self._interruptible: list[asyncio.Timeout] = []

    async def run(self, work: Callable[[], Awaitable[T]], *, urgent: bool) -> T:
        """Background `work` may be cancelled to make room, and is then started again."""
        if urgent:
            if not self._free and self._interruptible:
                # Interrupt the newest call, which loses the least work.
                self._interruptible.pop().reschedule(0)
            async with self._hold(self._urgent.append):
                return await work()
        join = self._background.append
        while True:
            async with self._hold(join):
                join = self._background.appendleft
                # Urgent work may have arrived between getting the slot and waking up.
                if any(not turn.cancelled() for turn in self._urgent):
                    continue
                interruption = asyncio.timeout(None)
                try:
                    async with interruption:
                        self._interruptible.append(interruption)
                        return await work()
                except TimeoutError:
                    if not interruption.expired():
                        raise
                finally:
                    if interruption in self._interruptible:
                        self._interruptible.remove(interruption)

    @asynccontextmanager
    async def _hold(self, join: Callable[[asyncio.Future[None]], None]) -> AsyncIterator[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        join(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            # A task can be cancelled between getting the slot and waking up.
            if turn.done() and not turn.cancelled():
                self._free += 1
                self._admit()

    def _admit(self) -> None:
        while self._free and (queue := self._urgent or self._background):
            turn = queue.popleft()
            if not turn.cancelled():
                self._free -= 1
                turn.set_result(None)
