"""The sessions that are still to be read, of which helpers take a share when there are many."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import NamedTuple

from title_lsp.indexing.helper import Choice, Helper, Looks, spare_cores
from title_lsp.indexing.ingest import SessionState
from title_lsp.store.index.rows import Place

# Fewer are read in the time that a helper takes to start.
WORTH_HELP = 250
_LOAN_SESSIONS = 32
_LOANS_A_HELPER = 2


class Job(NamedTuple):
    place: Place
    indexed: bool
    """Whether the index may have it already."""
    look: SessionState | None = None
    """What a helper read."""


class _Loan(NamedTuple):
    helper: Helper
    places: list[Place]
    looks: Future[Looks]


class Jobs:
    def __init__(self) -> None:
        self._waiting: OrderedDict[Place, bool] = OrderedDict()
        self._helpers: list[Helper] = []
        self._loans: deque[_Loan] = deque()
        self._lent: set[Place] = set()
        self._returned: deque[Job] = deque()

    def __bool__(self) -> bool:
        return bool(self._waiting or self._loans or self._returned)

    def add(self, place: Place, *, indexed: bool) -> None:
        """Read it last, unless it is waiting already."""
        self._waiting[place] = indexed or place in self._lent or self._waiting.get(place, False)

    def add_first(self, place: Place) -> None:
        # What a helper read of it may be out of date.
        self._lent.discard(place)
        self._waiting[place] = True
        self._waiting.move_to_end(place, last=False)

    def get_help(self, choice: Choice) -> None:
        is_large = len(self._waiting) - sum(self._waiting.values()) >= WORTH_HELP
        if is_large and not self._helpers:
            self._helpers = [Helper(choice) for _ in range(spare_cores())]
            # The workspace's sessions come first, and must not wait for a helper to start.
            self._lend(reversed)

    def take(self) -> Job | None:
        waiting, loans, returned = self._waiting, self._loans, self._returned
        while loans and (loans[0].looks.done() or not (waiting or returned)):
            self._take_back(loans.popleft())
        if len(returned) <= _LOAN_SESSIONS:
            self._lend(iter)
        while self._helpers and not loans and not (waiting and returned):
            self._helpers.pop().stop()
        is_urgent = next(iter(waiting.values()), False)
        while returned and not is_urgent:
            if (job := returned.popleft()).place in self._lent:
                self._lent.remove(job.place)
                return job
        return Job(*waiting.popitem(last=False)) if waiting else None

    def _lend(self, order: Callable[..., Iterator[tuple[Place, bool]]]) -> None:
        for helper in self._helpers:
            while sum(loan.helper is helper for loan in self._loans) < _LOANS_A_HELPER:
                # Loans shrink, so that all finish together.
                share = min(_LOAN_SESSIONS, len(self._waiting) // 6)
                new = (place for place, indexed in order(self._waiting.items()) if not indexed)
                if not (places := list(islice(new, share))):
                    break
                for place in places:
                    del self._waiting[place]
                self._lent.update(places)
                self._loans.append(_Loan(helper, places, helper.read(places)))

    def _take_back(self, loan: _Loan) -> None:
        looks = loan.looks.result()
        for place, look in zip(loan.places, looks, strict=False):
            self._returned.append(Job(place, False, look))
        for place in loan.places[len(looks) :]:
            self._lent.discard(place)
            self._waiting.setdefault(place, False)
