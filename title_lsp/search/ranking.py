"""Orders sessions by how well they answer a query: BM25 over weighted fields."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from itertools import repeat
from operator import rshift
from typing import NamedTuple

from title_lsp.search.terms import LOOSE, Term, Variant
from title_lsp.store.ids import FIELD_BITS, PLACE_BITS, Field, make_id, passage_of
from title_lsp.store.lookup import Sizes

WEIGHTS = {
    Field.TITLE: 8.0,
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
_USUAL_SIZES = Sizes(user=2000, assistant=10_000, steps=5000)
_RECENCY = 0.05
_TOGETHER = 1.0
_LOOKED_INTO = 20
_FAR_BELOW = 0.25
# A long session has most words of a sentence somewhere, so there it proves little to have all.
_FEW_WORDS, _SHORT_SESSION = 4, 8000


class Standing(NamedTuple):
    """What ranks a session whatever the query."""

    weights: tuple[float, ...]
    """Of one hit, by field."""
    recency: float
    short: bool


class Ranking(NamedTuple):
    numbers: list[int]
    rarities: list[float]
    """How much each term tells."""


def standings(oldest_first: Mapping[int, Sizes]) -> dict[int, Standing]:
    *headings, of_user, of_assistant, of_steps = WEIGHTS.values()
    base = 1 - _LENGTH_SHARE
    per_user, per_assistant, per_steps = (_LENGTH_SHARE / size for size in _USUAL_SIZES)
    step = _RECENCY / max(1, len(oldest_first) - 1)
    return {
        number: Standing(
            (
                *headings,
                of_user / (base + per_user * user),
                of_assistant / (base + per_assistant * assistant),
                of_steps / (base + per_steps * steps),
            ),
            1 + step * place,
            user + assistant < _SHORT_SESSION,
        )
        for place, (number, (user, assistant, steps)) in enumerate(oldest_first.items())
    }


def rank(terms: Sequence[Term], sessions: Mapping[int, Standing]) -> Ranking:
    scores: dict[int, float] = defaultdict(float)
    covered: dict[int, float] = defaultdict(float)
    rarities, having, allowed = [], [], []
    for term in terms:
        strengths, sure = _term_strengths(term, sessions)
        rarity = term.weight * _rarity(len(sure or strengths), len(sessions)) if strengths else 0
        rarities.append(rarity)
        for number, strength in strengths.items():
            scores[number] += rarity * strength
            covered[number] += rarity
        having += [sure] * (not term.minor)
        allowed += [sure] * term.required

    whole = sum(rarities)
    scores = {
        number: scores[number] * math.sqrt(covered[number] / whole) * sessions[number].recency
        for number in set(scores).intersection(*allowed)
    }
    if len(terms) > 1:
        for number in nlargest(_LOOKED_INTO, scores, key=scores.__getitem__):
            together = _most_together(terms, rarities, number)
            scores[number] *= 1 + _TOGETHER * (together / whole) ** 2
    complete = set(scores).intersection(*having)
    ahead = {number for number in complete if len(having) <= _FEW_WORDS or sessions[number].short}
    least = _FAR_BELOW * max(scores.values(), default=0)
    kept = [number for number, score in scores.items() if score >= least or number in complete]
    kept.sort(key=scores.__getitem__, reverse=True)
    kept.sort(key=ahead.__contains__, reverse=True)
    return Ranking(kept, rarities)


def hits_in(term: Term, number: int) -> set[int]:
    start, end = make_id(number, 0), make_id(number + 1, 0)
    found: set[int] = set()
    for variant in term.variants:
        hits = variant.hits
        found.update(hits[bisect_left(hits, start) : bisect_left(hits, end)])
    return found


def _most_together(terms: Sequence[Term], rarities: Sequence[float], number: int) -> float:
    """How much of the query the session has in one passage."""
    weights: dict[int, float] = defaultdict(float)
    for term, rarity in zip(terms, rarities, strict=True):
        for place in set(map(passage_of, hits_in(term, number))):
            weights[place] += rarity
    return max(weights.values())


def _rarity(holders: int, sessions: int) -> float:
    return math.log(1 + (sessions - holders + 0.5) / (holders + 0.5))


def _term_strengths(
    term: Term, sessions: Mapping[int, Standing]
) -> tuple[dict[int, float], set[int]]:
    strengths, sure = _strengths(term.parts[0], sessions)
    for part in term.parts[1:]:
        others, also_sure = _strengths(part, sessions)
        strengths = {
            number: min(n, others[number]) for number, n in strengths.items() if number in others
        }
        sure &= also_sure
    return strengths, sure


def _strengths(
    variants: Sequence[Variant], sessions: Mapping[int, Standing]
) -> tuple[dict[int, float], set[int]]:
    """From 0 to 1 for each session with a hit, and the sessions where that is no loose guess."""
    uses: dict[int, float] = defaultdict(float)
    best: dict[int, float] = {}
    sure: set[int] = set()
    field_mask = (1 << FIELD_BITS) - 1
    for variant in variants:
        # A prefix's hits include those of the word itself.
        share = 0.5 if variant.prefix else 1
        for place, count in Counter(map(rshift, variant.hits, repeat(PLACE_BITS))).items():
            if standing := sessions.get(number := place >> FIELD_BITS):
                uses[number] += share * count * standing[0][place & field_mask]
        best = dict.fromkeys(uses, variant.weight) | best
        if variant.weight > LOOSE:
            sure = set(uses)
    return {number: best[number] * n / (n + _SATURATION) for number, n in uses.items()}, sure
