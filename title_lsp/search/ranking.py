"""Orders sessions for a query: BM25 over weighted fields, plus each session's best passage."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import reduce
from itertools import chain, count, islice, repeat
from math import log, sqrt
from operator import and_, rshift
from typing import NamedTuple

from cachetools import LRUCache

from title_lsp.search.query import FEW_WORDS
from title_lsp.search.terms import CACHED_TERMS, LOOSE, Term, Variant
from title_lsp.store.index.text.ids import (
    FIELD_BITS,
    PLACE_BITS,
    SAME_PASSAGE,
    SESSION_SHIFT,
    Field,
    make_id,
    passage_of,
)
from title_lsp.store.index.text.lookup import Hits, Sizes
from title_lsp.store.index.text.packing import SIZE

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
"""No text counts as shorter than this share of the usual size, or it would outweigh a title."""
_USUAL_SIZES = (2000, 10_000, 5000)
_SMOOTHING = 20
"""Added to the number of sessions, since a handful says little about how rare a word is."""
_RECENCY = 0.05
_MIN_SHARE = 0.5
"""A passage counts if it has this share of the query."""
_CHANCE = 1.5
"""Some passage has any few words by chance: about the log of the passage count in rarity.

Only rarity beyond this multiple of that adds to a score.
"""
_VERBATIM = 4.0
"""What each run of three words adds to a passage that has all the runs."""
_FAR_BELOW = 0.25
"""A session that lacks a word is left out if it has less than this share of the best score."""
_WEAK_SHARE = 0.75
# A long session has most words of a sentence somewhere, so having them all proves little.
_SHORT_SESSION = 4000


class Ranking(NamedTuple):
    numbers: list[int]
    terms: Sequence[Term]
    rarities: list[float]
    verbatim: dict[int, int]
    """For each session, the hit that has most of the query word for word, if any has some."""
    weak: bool
    """The first session has no passage with most of the query."""


class _Found(NamedTuple):
    """Where a term is."""

    strengths: dict[int, float]
    """From 0 to 1, for each session with a hit."""
    sure: Set[int]
    """The sessions that have more than a loose variant."""
    passages: Sequence[int]
    """An array, since a set takes ten times the memory and these are cached."""


class Sessions:
    """The sessions to rank, with the factors that do not depend on the query."""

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
        self.passages = sum(map(sum, oldest_first.values())) / SIZE + len(oldest_first) + _SMOOTHING
        """About how many there are."""
        self._cache = LRUCache[tuple[Variant, ...], _Found](CACHED_TERMS)

    def __contains__(self, number: int) -> bool:
        return number in self._weights

    def rarity(self, term: Term) -> float:
        """The term's weight times its inverse document frequency."""
        strengths, sure, _ = self.find(term)
        having, total = len(sure or strengths), len(self._weights) + _SMOOTHING
        return term.weight * log(1 + (total - having + 0.5) / (having + 0.5))

    def passage_rarity(self, term: Term, found: _Found) -> float:
        """As `rarity`, among passages."""
        return term.weight * log(1 + self.passages / len(found.passages)) if found.passages else 0

    def find(self, term: Term) -> _Found:
        return reduce(_in_both, map(self._cached, term.parts))

    def _cached(self, variants: Sequence[Variant]) -> _Found:
        key = tuple(variant._replace(hits=(len(variant.hits),)) for variant in variants)
        if key not in self._cache:
            self._cache[key] = self._measure(variants)
        return self._cache[key]

    def _measure(self, variants: Sequence[Variant]) -> _Found:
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
        sure_ones = {*islice(uses, sure)} if sure < len(uses) else uses.keys()
        every_hit = chain.from_iterable(variant.hits for variant in variants)
        passages = dict.fromkeys(map(and_, every_hit, repeat(SAME_PASSAGE)))
        return _Found(strengths, sure_ones, array("q", passages))


def _in_both(one: _Found, other: _Found) -> _Found:
    numbers = one.strengths.keys() & other.strengths.keys()
    strengths = {n: min(one.strengths[n], other.strengths[n]) for n in numbers}
    passages = set(one.passages).intersection(other.passages)
    return _Found(strengths, one.sure & other.sure, list(passages))


def rank(terms: Sequence[Term], runs: Sequence[Hits], sessions: Sessions) -> Ranking:
    """`runs` has the hits of each of the query's `word_runs`."""
    found = [sessions.find(term) for term in terms]
    pairs = list(zip(terms, found, strict=True))
    main = [each for term, each in pairs if not term.minor]
    candidates = set().union(*(each.strengths for each in main))
    candidates.intersection_update(*(each.sure for term, each in pairs if term.required))
    complete = candidates.intersection(*(each.sure for each in main))
    rarities = [sessions.rarity(term) if each.strengths else 0 for term, each in pairs]
    scores = _bm25(candidates, found, rarities)
    least = _FAR_BELOW * max(scores.values(), default=0)
    kept = {number for number, score in scores.items() if score >= least} | complete

    # What a passage adds does not depend on its session's length.
    weights = [sessions.passage_rarity(term, each) for term, each in pairs]
    shares = _best_passages([each.passages for each in found], weights) if terms[1:] else {}
    beyond_chance = max(0, sum(weights) - _CHANCE * log(sessions.passages))
    for number in candidates & shares.keys():
        scores[number] *= 1 + shares[number] ** 2
        scores[number] += beyond_chance * shares[number] ** 8
    counts = Counter(chain.from_iterable(runs))
    verbatim = {hit >> SESSION_SHIFT: hit for hit in sorted(counts, key=counts.__getitem__)}
    for number in candidates & verbatim.keys():
        scores[number] += _VERBATIM * counts[verbatim[number]] ** 2 / len(runs)
    least = _FAR_BELOW * max(scores.values(), default=0)
    kept.update(number for number in candidates - kept if scores[number] >= least)

    recency = sessions.recency
    ahead = complete if len(main) <= FEW_WORDS else complete & sessions.short
    order = sorted(kept, key=lambda number: scores[number] * recency[number], reverse=True)
    order.sort(key=ahead.__contains__, reverse=True)
    is_strong = order and all(each.sure for each in main)
    weak = not is_strong or (len(terms) > 1 and shares.get(order[0], 0) < _WEAK_SHARE)
    return Ranking(order, terms, rarities, verbatim, weak)


def _bm25(numbers: Set[int], found: list[_Found], rarities: list[float]) -> dict[int, float]:
    """The score falls with each term that a session lacks."""
    sums = dict.fromkeys(chain.from_iterable(each.strengths for each in found), 0.0)
    covered, whole = sums.copy(), sum(rarities)
    for rarity, each in zip(rarities, found, strict=True):
        for number, strength in each.strengths.items():
            sums[number] += rarity * strength
            covered[number] += rarity
    return {number: sums[number] * sqrt(covered[number] / whole) for number in numbers}


def _best_passages(having: Sequence[Sequence[int]], weights: Sequence[float]) -> dict[int, float]:
    """For each session, the largest share of the terms' weight that one of its passages has.

    `having` is each term's passages.
    """
    totals: dict[int, float] = {}
    for weight, passages in zip(weights, having, strict=True):
        for passage in passages:
            totals[passage] = totals.get(passage, 0) + weight
    whole = sum(weights)
    least = _MIN_SHARE * whole
    best: dict[int, float] = {}
    for passage, total in totals.items():
        if total >= least and total > best.get(number := passage >> SESSION_SHIFT, 0):
            best[number] = total
    return {number: total / whole for number, total in best.items()}


def terms_by_passage(terms: Sequence[Term], number: int) -> dict[int, set[int]]:
    """Which terms each of a session's passages has."""
    start, end = make_id(number, 0), make_id(number + 1, 0)
    found: dict[int, set[int]] = defaultdict(set)
    for nth, term in enumerate(terms):
        for _, _, hits, _ in term.variants:
            for hit in hits[bisect_left(hits, start) : bisect_left(hits, end)]:
                found[hit].add(nth)
    passages: dict[int, set[int]] = defaultdict(set)
    for hit, some in found.items():
        passages[passage_of(hit)] |= some
    return passages
