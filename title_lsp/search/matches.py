"""Chooses the lines of a session that show why it was found."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Literal, NamedTuple

from title_lsp.protocol.results import Match
from title_lsp.search.ranking import Holdings, holdings
from title_lsp.search.snippets import Span, Spotter, excerpt, term_weights
from title_lsp.search.terms import Term
from title_lsp.session import EntryRole
from title_lsp.store.index.ids import Field, field_of
from title_lsp.store.index.lookup import Lookup
from title_lsp.store.index.packing import MARK, ROLES
from title_lsp.store.index.words import fold

IN_A_ROW = 3
IN_A_SESSION = 5000

_Role = EntryRole | Literal["title", "folder", "branch"]
_HEADINGS: dict[int, _Role] = {Field.FOLDER: "folder", Field.BRANCH: "branch"}
_WORTH = {"title": 1.3, "user": 1.2, "assistant": 1.0}
_LITTLE_WORTH = 0.8
_SHOWN_BEFORE = 0.25


class _Line(NamedTuple):
    entry: int | None
    role: _Role
    weights: dict[int, float]
    text: str
    folded: str
    spans: list[Span]

    def match(self) -> Match:
        text, ranges = excerpt(self.text, self.folded, self.spans)
        match: Match = {"role": self.role, "text": text, "ranges": ranges}
        if self.entry is not None:
            match["entry"] = self.entry
        return match


class Matches:
    def __init__(self, lookup: Lookup, terms: Sequence[Term], rarities: Sequence[float]) -> None:
        self._lookup, self._terms, self._rarities = lookup, terms, rarities
        self._spotter = Spotter(terms, rarities)

    def best(self, number: int, known: Holdings | None = None) -> list[Match]:
        left = dict(sorted((known or holdings(self._terms, number)).items()))
        # A made-up label repeats the dialog, which can be jumped to.
        left = {place: left[place] for place in left if field_of(place) != Field.LABEL} or left
        unseen = {term for terms in left.values() for term in terms}
        lines: list[_Line] = []
        for _ in range(2 * IN_A_ROW):
            if not left or (len(lines) >= IN_A_ROW and not unseen):
                break
            place = max(left, key=lambda place: self._news(left[place], unseen))
            unseen -= left.pop(place)
            lines += self._lines(place)
        return [line.match() for line in islice(_most_telling(lines), IN_A_ROW)]

    def every(self, number: int) -> list[Match]:
        """The best line of each entry that has one, in order."""
        lines: list[_Line] = []
        for field, places in groupby(sorted(holdings(self._terms, number)), field_of):
            if field >= Field.USER:
                found = (line for place in places for line in self._lines(place))
                entries = islice(groupby(found, lambda line: line.entry), IN_A_SESSION)
                lines += (next(_most_telling(own)) for _, own in entries)
        lines.sort(key=lambda line: line.entry or 0)
        return [line.match() for line in lines[:IN_A_SESSION]]

    def _news(self, terms: Collection[int], unseen: Collection[int]) -> float:
        return sum(self._rarities[t] * (1 if t in unseen else _SHOWN_BEFORE) for t in terms)

    def _lines(self, place: int) -> Iterator[_Line]:
        passage = self._lookup.passage(place)
        folded = fold(passage.text)
        starts = [mark.start() for mark in MARK.finditer(folded)]
        entries, heading = passage.entries.split(), _HEADINGS.get(field_of(place), "title")
        spans = self._spotter.spans(folded)
        for begin, group in groupby(spans, lambda span: folded.rfind("\n", 0, span[0])):
            entry, role = None, heading
            if starts:
                nth = bisect_left(starts, begin + 1) - 1
                entry, role = int(entries[nth]), ROLES[folded[starts[nth] + 1]]
            own = list(group)
            yield _Line(entry, role, term_weights(own), passage.text, folded, own)


def _most_telling(lines: Iterable[_Line]) -> Iterator[_Line]:
    """A line for each entry, the best first. A term that was shown counts less in the next."""
    left = list(lines)
    shown: set[int] = set()

    def worth(line: _Line) -> float:
        told = 0.0
        for term, weight in line.weights.items():
            told += weight * _SHOWN_BEFORE if term in shown else weight
        return told * _WORTH.get(line.role, _LITTLE_WORTH)

    while left:
        yield (best := max(left, key=worth))
        shown.update(best.weights)
        left = [line for line in left if line.entry != best.entry or line.role != best.role]
