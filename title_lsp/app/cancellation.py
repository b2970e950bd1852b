"""The token that ends a piece of work early."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    """The client asked for the work to stop."""


class Token:
    """Fired on the event loop; `check` may be called from any thread."""

    def __init__(self) -> None:
        self.cause: Exception | None = None
        self._callbacks: list[Callable[[Exception], object]] = []

    def fire(self, cause: Exception) -> None:
        if self.cause is None:
            self.cause = cause
            for callback in self._callbacks.copy():
                callback(cause)

    def check(self) -> None:
        if self.cause:
            raise self.cause

    def on_fire(self, callback: Callable[[Exception], object]) -> Callable[[], None]:
        """Returns the function that undoes this."""
        self._callbacks.append(callback)
        if self.cause:
            callback(self.cause)
        return lambda: self._callbacks.remove(callback)

    async def race(self, work: Awaitable[T]) -> T:
        """Await `work`, or cancel it and raise the cause."""
        task = asyncio.ensure_future(work)
        forget = self.on_fire(lambda cause: task.cancel())
        try:
            return await task
        except asyncio.CancelledError:
            self.check()
            raise
        finally:
            forget()
