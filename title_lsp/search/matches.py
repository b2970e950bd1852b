"""Chooses the lines that show why a session was found, and lists its matches for stepping."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Literal, NamedTuple

from title_lsp.protocol.results import Match
from title_lsp.search.ranking import terms_by_passage
from title_lsp.search.snippets import WIDTH, Highlighter, Span, cut, snippet, term_weights
from title_lsp.search.terms import LOOSE, Term
from title_lsp.session import EntryRole
from title_lsp.store.index.text.ids import Field, field_of, make_id, passage_of
from title_lsp.store.index.text.lookup import Lookup
from title_lsp.store.index.text.packing import MARK, ROLES
from title_lsp.store.index.text.words import fold, unfold

MAX_PER_ROW = 3
MAX_PER_SESSION = 5000

_Role = EntryRole | Literal["title", "folder", "branch"]
_HEADINGS: dict[int, _Role] = {Field.FOLDER: "folder", Field.BRANCH: "branch"}
_ROLE_WEIGHTS = {"title": 1.3, "user": 1.2, "assistant": 1.0}
_OTHER_ROLES = 0.8
_SHOWN_BEFORE = 0.25
_MIN_RARITY_SHARE = 0.5
"""In a sentence, stepping skips words that are less than this share as rare as the rarest."""
_FREQUENT = 15
"""It also skips words that the session has more often than this, but keeps at least two."""


class _Line(NamedTuple):
    entry: int | None
    role: _Role
    weights: dict[int, float]
    text: str
    folded: str
    spans: list[Span]

    def match(self) -> Match:
        text, ranges = snippet(self.text, self.folded, self.spans)
        match: Match = {"role": self.role, "text": text, "ranges": ranges}
        if self.entry is not None:
            match["entry"] = self.entry
        return match


class Matches:
    def __init__(self, lookup: Lookup, terms: Sequence[Term], rarities: Sequence[float]) -> None:
        self._lookup, self._terms, self._rarities = lookup, terms, rarities
        self._highlighter = Highlighter(
            (variant.words, variant.prefix, nth, variant.weight * rarities[nth])
            for nth, term in enumerate(terms)
            for variant in term.variants
        )

    def best(self, number: int, verbatim: int | None) -> list[Match]:
        """`verbatim` is a hit whose passage goes before others that have the same words."""
        left = dict(sorted(terms_by_passage(self._terms, number).items()))
        # Prefer the dialog to a label that quotes it, since a client can jump to the dialog.
        left = {place: left[place] for place in left if field_of(place) != Field.LABEL} or left
        unseen = {term for terms in left.values() for term in terms}
        quoted = verbatim and passage_of(verbatim)
        lines: list[_Line] = []
        for _ in range(2 * MAX_PER_ROW):
            if not left or (len(lines) >= MAX_PER_ROW and not unseen):
                break
            place = max(left, key=lambda place: (self._gain(left[place], unseen), place == quoted))
            unseen -= left.pop(place)
            lines += self._lines(place)
        return [line.match() for line in islice(_best_per_entry(lines), MAX_PER_ROW)]

    def every(self, number: int, *, is_sentence: bool) -> list[Match]:
        """One match for each occurrence of a distinctive word, in the order of the entries."""
        distinctive = Matches(self._lookup, *self._distinctive_terms(number, is_sentence))
        places = sorted(terms_by_passage(distinctive._terms, number))
        found: list[Match] = []
        for field, some in groupby(places, field_of):
            if field >= Field.USER:
                found += islice(distinctive._occurrences(some), MAX_PER_SESSION)
        return sorted(found, key=lambda match: match["entry"])[:MAX_PER_SESSION]

    def _distinctive_terms(self, number: int, is_sentence: bool) -> tuple[list[Term], list[float]]:
        """The terms that stepping stops at in this session, and their rarities."""
        terms = [
            term._replace(parts=[[v for v in term.variants if v.weight > LOOSE and not term.minor]])
            for term in self._terms
        ]
        if not any(_uses(term, number) for term in terms):
            terms = list(self._terms)
        uses = {nth: count for nth, term in enumerate(terms) if (count := _uses(term, number))}
        kept = list(uses)
        if is_sentence and kept:
            least = _MIN_RARITY_SHARE * max(self._rarities[nth] for nth in kept)
            rare = [nth for nth in kept if self._rarities[nth] >= least]
            most = max(_FREQUENT, *sorted(uses[nth] for nth in rare)[:2])
            kept = [n for n in kept if terms[n].required or (n in rare and uses[n] <= most)]
        return [terms[nth] for nth in kept], [self._rarities[nth] for nth in kept]

    def _occurrences(self, places: Iterable[int]) -> Iterator[Match]:
        pieces = (piece for place in places for piece in self._lookup.passage(place).pieces())
        for entry, parts in groupby(pieces, lambda piece: piece.entry):
            first, *rest = parts
            text = first.text + "".join(part.text[part.repeated :] for part in rest)
            counts, counted_to = Counter[str](), Counter[str]()
            for start, end in self._stops(text):
                marked = text[start:end]
                counts[marked] += text.count(marked, counted_to[marked], start)
                counted_to[marked] = start
                # One line may be megabytes long.
                low = max(text.rfind("\n", max(0, start - WIDTH), start) + 1, start - WIDTH)
                line = text[low:end] + text[end : end + WIDTH + 1].partition("\n")[0]
                shown, ranges = cut(line, [Span(start - low, end - low, 0, 1)])
                nth = counts[marked]
                yield {
                    "entry": entry,
                    "role": first.role,
                    "text": shown,
                    "ranges": ranges,
                    "nth": nth,
                }

    def _stops(self, text: str) -> list[tuple[int, int]]:
        """Overlapping spans are one stop, and so are different words of the query in a row."""
        folded = fold(text)
        stops: list[tuple[int, int]] = []
        terms: set[int] = set()
        for start, end, term, _ in sorted(self._highlighter.spans(folded)):
            last = stops[-1][1] if stops else -2
            is_next_word = start == last + 1 and folded[last] == " " and term not in terms
            if start < last or is_next_word:
                stops[-1] = stops[-1][0], max(last, end)
                terms.add(term)
            else:
                stops.append((start, end))
                terms = {term}
        return unfold(text, stops) if stops else []

    def _gain(self, terms: Collection[int], unseen: Collection[int]) -> float:
        return sum(self._rarities[t] * (1 if t in unseen else _SHOWN_BEFORE) for t in terms)

    def _lines(self, place: int) -> Iterator[_Line]:
        passage = self._lookup.passage(place)
        folded = fold(passage.text)
        starts = [mark.start() for mark in MARK.finditer(folded)]
        entries, heading = passage.entries.split(), _HEADINGS.get(field_of(place), "title")
        spans = sorted(self._highlighter.spans(folded))
        for begin, group in groupby(spans, lambda span: folded.rfind("\n", 0, span.start)):
            entry, role = None, heading
            if starts:
                nth = bisect_left(starts, begin + 1) - 1
                entry, role = int(entries[nth]), ROLES[folded[starts[nth] + 1]]
            own = list(group)
            yield _Line(entry, role, term_weights(own), passage.text, folded, own)


def _uses(term: Term, number: int) -> int:
    """About how often a session's entries have the term."""
    start, end = make_id(number, Field.USER), make_id(number + 1, 0)
    return sum(bisect_left(v.hits, end) - bisect_left(v.hits, start) for v in term.variants)


def _best_per_entry(lines: Iterable[_Line]) -> Iterator[_Line]:
    """A line for each entry, the best first. A term that was shown counts less in the next."""
    left = list(lines)
    shown: set[int] = set()

    def score(line: _Line) -> float:
        total = 0.0
        for term, weight in line.weights.items():
            total += weight * _SHOWN_BEFORE if term in shown else weight
        return total * _ROLE_WEIGHTS.get(line.role, _OTHER_ROLES)

    while left:
        yield (best := max(left, key=score))
        shown.update(best.weights)
        left = [line for line in left if line.entry != best.entry or line.role != best.role]
