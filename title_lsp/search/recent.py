"""A small cache for values that cannot be made from their keys alone."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    def __init__(self, most: int) -> None:
        self._most = most
        self._values: dict[Hashable, T] = {}

    def recall(self, key: Hashable, make: Callable[[], T]) -> T:
        value = self._values.pop(key, None)
        return self.keep(key, make() if value is None else value)

    def keep(self, key: Hashable, value: T) -> T:
        self._values[key] = value
        for old in list(self._values)[: -self._most]:
            self._values.pop(old, None)
        return value
