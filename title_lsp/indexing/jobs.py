"""The queue of sessions to read. Helper processes share a large backlog of new ones."""

from collections import OrderedDict
from typing import TYPE_CHECKING, NamedTuple

from title_lsp.indexing.ingest import SessionState
from title_lsp.store.index.rows import Place

if TYPE_CHECKING:
    from title_lsp.indexing.helper import Choice, Helper

_MIN_SHARED = 32
_FIRST_PAGE = 50


class Job(NamedTuple):
    place: Place
    indexed: bool
    """Whether the index may have it already."""
    state: SessionState | None = None
    """What a helper read."""


class Jobs:
    def __init__(self) -> None:
        self._own: OrderedDict[Place, bool] = OrderedDict()
        self._shared: dict[Place, None] = {}
        """The helpers read these from the start, and this process from the end."""
        self._helpers: list[Helper] = []

    def __bool__(self) -> bool:
        return bool(self._own or self._shared or self._helpers)

    def is_shared(self, place: Place) -> bool:
        return place in self._shared

    def add(self, place: Place, *, indexed: bool) -> None:
        """Read it last, unless it is waiting already."""
        self._shared.pop(place, None)  # What a helper read of it may be out of date.
        self._own[place] = indexed or self._own.get(place, False)

    def add_first(self, place: Place) -> None:
        self.add(place, indexed=True)
        self._own.move_to_end(place, last=False)

    def share(self, choice: "Choice") -> None:
        new = [place for place, indexed in self._own.items() if not indexed]
        # The first ones are the workspace's, and must not wait for a helper to start.
        del new[: min(_FIRST_PAGE, len(new) // 8)]
        if len(new) >= _MIN_SHARED and not self._helpers:
            from title_lsp.indexing.helper import start_helpers  # A warm start needs none.

            self._helpers = start_helpers(choice, new)
            for place in new if self._helpers else ():
                del self._own[place]
                self._shared[place] = None

    def take(self) -> Job | None:
        for results in (helper.results for helper in self._helpers):
            # Our own jobs come first, unless that would leave a helper idle.
            while results.full() or not (self._own or results.empty()):
                state = results.get()
                if (place := state.update.row.place) in self._shared:
                    del self._shared[place]
                    return Job(place, False, state)
        while self._helpers and not self._shared:
            self._helpers.pop().stop()
        if self._own:
            return Job(*self._own.popitem(last=False))
        return Job(self._shared.popitem()[0], False) if self._shared else None
