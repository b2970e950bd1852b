"""Chooses the lines of a session that show why it was found."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

from title_lsp.results import Match
from title_lsp.search.excerpts import Excerpt, Spotter, densest, excerpt, term_weights
from title_lsp.search.ranking import hits_in
from title_lsp.search.terms import Term
from title_lsp.session import EntryRole
from title_lsp.store.ids import Field, field_of, passage_of
from title_lsp.store.lookup import Lookup
from title_lsp.store.packing import MARK
from title_lsp.store.words import fold

IN_A_ROW = 3
IN_A_SESSION = 5000

_Role = EntryRole | Literal["title", "folder", "branch"]
_HEADINGS: dict[int, _Role] = {Field.FOLDER: "folder", Field.BRANCH: "branch"}
_WORTH: dict[int, float] = {
    Field.TITLE: 1.3,
    Field.REQUEST: 1.2,
    Field.USER: 1.2,
    Field.ASSISTANT: 1,
    Field.NAMES: 1,
}
_LITTLE_WORTH = 0.8
_Item = TypeVar("_Item")


class _Line(NamedTuple):
    entry: int | None
    role: _Role
    weights: dict[int, float]
    cut: Callable[[], Excerpt]

    def match(self) -> Match:
        text, ranges = self.cut()
        match: Match = {"role": self.role, "text": text, "ranges": ranges}
        if self.entry is not None:
            match["entry"] = self.entry
        return match


class Matches:
    def __init__(self, lookup: Lookup, terms: Sequence[Term], rarities: Sequence[float]) -> None:
        self._lookup, self._terms, self._rarities = lookup, terms, rarities
        self._spotter = Spotter(terms, rarities)

    def best(self, number: int) -> list[Match]:
        places = self._places(number)
        # A made-up label repeats the dialog, which can be jumped to.
        places = {p: each for p, each in places.items() if field_of(p) != Field.LABEL} or places
        lines = self._best_lines(sorted(_most_telling(places)))
        chosen = _most_telling({nth: line.weights for nth, line in enumerate(lines)})
        return [lines[nth].match() for nth in chosen]

    def every(self, number: int) -> list[Match]:
        """The best line of each entry that has one, in order."""
        places = sorted(place for place in self._places(number) if field_of(place) >= Field.USER)
        lines: list[_Line] = []
        for _, stream in groupby(places, field_of):
            lines += self._best_lines(list(stream))
        lines.sort(key=lambda line: line.entry or 0)
        return [line.match() for line in lines[:IN_A_SESSION]]

    def _places(self, number: int) -> dict[int, dict[int, float]]:
        """For each passage with a hit: the weights of the terms that it has."""
        places: dict[int, dict[int, float]] = {}
        for nth, (term, rarity) in enumerate(zip(self._terms, self._rarities, strict=True)):
            for hit in sorted(hits_in(term, number)):
                worth = _WORTH.get(field_of(hit), _LITTLE_WORTH)
                places.setdefault(passage_of(hit), {}).setdefault(nth, rarity * worth)
        return dict(sorted(places.items()))

    def _best_lines(self, places: Sequence[int]) -> list[_Line]:
        lines: dict[tuple[int | None, _Role], _Line] = {}
        for place in places:
            for line in self._lines(place):
                other = lines.setdefault(line[:2], line)
                if sum(line.weights.values()) > sum(other.weights.values()):
                    lines[line[:2]] = line
            if len(lines) > IN_A_SESSION:
                break
        return list(lines.values())

    def _lines(self, place: int) -> Iterator[_Line]:
        passage = self._lookup.passage(place)
        folded = fold(passage.text)
        spans = self._spotter.spans(folded)
        starts = [mark.start() for mark in MARK.finditer(folded)]
        pieces = passage.pieces() if starts else []
        for nth, group in groupby(spans, lambda span: bisect_left(starts, span.start) - 1):
            field, own = field_of(place), list(group)
            entry, role = pieces[nth][:2] if pieces else (None, _HEADINGS.get(field, "title"))
            worth = _WORTH.get(Field.ASSISTANT if role == "assistant" else field, _LITTLE_WORTH)
            shown = densest(folded, own)
            weights = {term: worth * weight for term, weight in term_weights(shown).items()}
            yield _Line(entry, role, weights, partial(excerpt, passage.text, folded, shown, own))


def _most_telling(weights: Mapping[_Item, Mapping[int, float]]) -> list[_Item]:
    """The best few. A term that an earlier one shows counts less in the next."""
    left = dict(weights)
    chosen: list[_Item] = []
    shown: set[int] = set()
    while left and len(chosen) < IN_A_ROW:
        best = max(
            left, key=lambda item: sum(w / 4 if t in shown else w for t, w in left[item].items())
        )
        chosen.append(best)
        shown.update(left.pop(best))
    return chosen
