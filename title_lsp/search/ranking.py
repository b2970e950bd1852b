"""Orders sessions by how well they answer a query: BM25 over weighted fields."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from heapq import nlargest
from itertools import chain, count, islice, repeat
from math import log, sqrt
from operator import rshift
from typing import NamedTuple

from cachetools import LRUCache

from title_lsp.search.query import FEW_WORDS
from title_lsp.search.terms import CACHED_TERMS, LOOSE, Term, Variant
from title_lsp.store.index.ids import FIELD_BITS, PLACE_BITS, Field, make_id, passage_of
from title_lsp.store.index.lookup import Sizes

WEIGHTS = {
    Field.TITLE: 12.0,
    Field.LABEL: 6.0,
    Field.NAMES: 3.0,
    Field.FOLDER: 1.0,
    Field.BRANCH: 1.5,
    Field.REQUEST: 4.0,
    Field.USER: 2.0,
    Field.ASSISTANT: 0.6,
    Field.STEPS: 0.3,
}
_SATURATION = 3.0
_LENGTH_SHARE = 0.75
_SHORTEST = 0.5
"""No text counts as shorter than this share of the usual, or it would outweigh a title."""
_USUAL_SIZES = (2000, 10_000, 5000)
_UNSEEN = 20
"""Sessions that are assumed besides, as a handful says little of how rare a word is."""
_RECENCY = 0.05
_TOGETHER = 1.0
_LOOKED_INTO = 20
_FAR_BELOW = 0.25
# A long session has most words of a sentence somewhere, so there it proves little to have all.
_SHORT_SESSION = 4000


class Ranking(NamedTuple):
    numbers: list[int]
    terms: Sequence[Term]
    rarities: list[float]
    weak: bool
    """The best session has no passage with most of the query."""


class _Strengths(NamedTuple):
    of: dict[int, float]
    """From 0 to 1, for each session with a hit."""
    sure: Set[int]
    """The sessions where that is no loose guess."""


class Sessions:
    """Those to choose from, with what ranks each whatever the query."""

    def __init__(self, oldest_first: Mapping[int, Sizes]) -> None:
        *headings, of_user, of_assistant, of_steps = WEIGHTS.values()
        base = 1 - _LENGTH_SHARE
        per_user, per_assistant, per_steps = (_LENGTH_SHARE / size for size in _USUAL_SIZES)
        self._weights = {
            number: (
                *headings,
                of_user / max(_SHORTEST, base + per_user * user),
                of_assistant / max(_SHORTEST, base + per_assistant * assistant),
                of_steps / max(_SHORTEST, base + per_steps * steps),
            )
            for number, (user, assistant, steps) in oldest_first.items()
        }
        step = _RECENCY / max(1, len(oldest_first) - 1)
        self.recency = dict(zip(oldest_first, count(1, step), strict=False))
        self.short = {
            n for n, sizes in oldest_first.items() if sizes[0] + sizes[1] < _SHORT_SESSION
        }
        self._cache = LRUCache[tuple[Variant, ...], _Strengths](CACHED_TERMS)

    def __contains__(self, number: int) -> bool:
        return number in self._weights

    def rarity(self, term: Term) -> float:
        """The term's weight times its inverse document frequency."""
        strengths, sure = self.strengths(term)
        count = len(sure or strengths)
        return term.weight * log(1 + (len(self._weights) + _UNSEEN - count + 0.5) / (count + 0.5))

    def strengths(self, term: Term) -> _Strengths:
        (strengths, sure), *rest = map(self._recalled, term.parts)
        for others, also_sure in rest:
            strengths = {n: min(strengths[n], others[n]) for n in strengths.keys() & others.keys()}
            sure = sure & also_sure
        return _Strengths(strengths, sure)

    def _recalled(self, variants: Sequence[Variant]) -> _Strengths:
        key = tuple(variant._replace(hits=(len(variant.hits),)) for variant in variants)
        if key not in self._cache:
            self._cache[key] = self._measure(variants)
        return self._cache[key]

    def _measure(self, variants: Sequence[Variant]) -> _Strengths:
        weights, field_mask = self._weights, (1 << FIELD_BITS) - 1
        uses: dict[int, float] = {}
        best: list[float] = []
        sure = 0
        for _, weight, hits, prefix in variants:
            # A prefix's hits include those of the word itself.
            share = 0.5 if prefix else 1.0
            for place, times in Counter(map(rshift, hits, repeat(PLACE_BITS))).items():
                if (number := place >> FIELD_BITS) in weights:
                    more = weights[number][place & field_mask] * share * sqrt(times)
                    uses[number] = uses[number] + more if number in uses else more
            # The best variants come first, and so do the sessions that have them.
            best += [weight] * (len(uses) - len(best))
            sure = len(uses) if weight > LOOSE else sure
        strengths = {
            number: weight * n / (n + _SATURATION)
            for (number, n), weight in zip(uses.items(), best, strict=True)
        }
        return _Strengths(
            strengths, strengths.keys() if sure == len(uses) else {*islice(uses, sure)}
        )


def rank(terms: Sequence[Term], sessions: Sessions) -> Ranking:
    found = [sessions.strengths(term) for term in terms]
    rarities = [
        sessions.rarity(term) if each.of else 0 for term, each in zip(terms, found, strict=True)
    ]
    sums = dict.fromkeys(chain.from_iterable(strengths for strengths, _ in found), 0.0)
    covered = sums.copy()
    for rarity, (strengths, _) in zip(rarities, found, strict=True):
        for number, strength in strengths.items():
            sums[number] += rarity * strength
            covered[number] += rarity
    telling = [of for term, (of, _) in zip(terms, found, strict=True) if not term.minor]
    having = [sure for term, (_, sure) in zip(terms, found, strict=True) if not term.minor]
    allowed = [sure for term, (_, sure) in zip(terms, found, strict=True) if term.required]

    whole, recency = sum(rarities), sessions.recency
    scores = {
        number: sums[number] * sqrt(covered[number] / whole) * recency[number]
        for number in set().union(*telling).intersection(*allowed)
    }
    complete = set(scores).intersection(*having)
    least = _FAR_BELOW * max(scores.values(), default=0)
    kept = [number for number, score in scores.items() if score >= least or number in complete]

    looked_into = nlargest(_LOOKED_INTO, kept, key=scores.__getitem__) if len(terms) > 1 else []
    held = {number: terms_by_passage(terms, number) for number in looked_into}
    for number, passages in held.items():
        together = max(sum(map(rarities.__getitem__, some)) for some in passages.values())
        scores[number] *= 1 + _TOGETHER * (together / whole) ** 2
    ahead = complete if len(having) <= FEW_WORDS else complete & sessions.short
    kept.sort(key=scores.__getitem__, reverse=True)
    kept.sort(key=ahead.__contains__, reverse=True)
    return Ranking(kept, terms, rarities, not kept or kept[0] not in complete)


def terms_by_passage(terms: Sequence[Term], number: int) -> dict[int, set[int]]:
    start, end = make_id(number, 0), make_id(number + 1, 0)
    found: dict[int, set[int]] = defaultdict(set)
    for nth, term in enumerate(terms):
        for part in term.parts:
            for _, _, hits, _ in part:
                for hit in hits[bisect_left(hits, start) : bisect_left(hits, end)]:
                    found[hit].add(nth)
    passages: dict[int, set[int]] = defaultdict(set)
    for hit, some in found.items():
        passages[passage_of(hit)] |= some
    return passages
