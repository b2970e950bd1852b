"""Finds a query's words again in a text, and cuts out the line to show."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from title_lsp.search.terms import Term
from title_lsp.store.words import HUMP, fold, unfold
from title_lsp.text import utf16_length

WIDTH = 160
_BEFORE = 30
_MOST_SPANS = 60
_REST_OF_WORD = re.compile("[a-z0-9\x80-\U0010ffff]*")
_SPACE = re.compile(r"\s+")
_SIGNED = re.compile("([a-z]+)plusplus|([a-z])sharp")


class Span(NamedTuple):
    """A place in the folded text."""

    start: int
    end: int
    term: int
    weight: float


class Excerpt(NamedTuple):
    text: str
    ranges: list[list[int]]


class Spotter:
    def __init__(self, terms: Sequence[Term], rarities: Sequence[float]) -> None:
        self._needles = [
            (first, pattern, variant.prefix, number, variant.weight * rarities[number])
            for number, term in enumerate(terms)
            for variant in term.variants
            for first, pattern in _patterns(variant.words)
        ]

    def spans(self, folded: str) -> list[Span]:
        lowered, spans = folded.lower(), []
        for first, pattern, prefix, term, weight in self._needles:
            if first not in lowered:
                continue
            for found in pattern.finditer(lowered):
                start, end = found.span()
                if prefix and (rest := _REST_OF_WORD.match(folded, end)):
                    end = rest.end()
                if _is_edge(folded, start) and (prefix or _is_edge(folded, end)):
                    spans.append(Span(start, end, term, weight))
        return sorted(spans)


@lru_cache(maxsize=512)
def _patterns(words: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    patterns = [(words[0], re.compile("[^a-z0-9\x01-\x05\x80-\U0010ffff]*".join(words)))]
    if signed := _SIGNED.fullmatch(" ".join(words)):
        name = f"{signed[1]}++" if signed[1] else f"{signed[2]}#"
        patterns.append((name, re.compile(re.escape(name))))
    return patterns


def _is_edge(folded: str, place: int) -> bool:
    pair = folded[place - 1 : place + 1] if place else ""
    return len(pair) < 2 or any(map(_parts_words, pair)) or bool(HUMP.match(folded, place))


def _parts_words(character: str) -> bool:
    return character.isascii() and not character.isalnum()


def densest(folded: str, spans: Sequence[Span]) -> list[Span]:
    """The spans that tell most of those that fit on one line."""
    spans = spans[:_MOST_SPANS]
    best: tuple[float, Sequence[Span]] = (0, spans[:1])
    for number, first in enumerate(spans):
        limit = first.start + WIDTH - _BEFORE
        if (line_end := folded.find("\n", first.end, limit)) >= 0:
            limit = line_end
        group = [first, *(span for span in spans[number + 1 :] if span.end <= limit)]
        if (weight := sum(term_weights(group).values())) > best[0]:
            best = weight, group
    return list(best[1])


def term_weights(spans: Sequence[Span]) -> dict[int, float]:
    weights: dict[int, float] = {}
    for span in spans:
        weights[span.term] = max(span.weight, weights.get(span.term, 0))
    return weights


def excerpt(text: str, folded: str, shown: Sequence[Span], spans: Sequence[Span]) -> Excerpt:
    """The line of the `shown` spans, with the ranges of all `spans` in it."""
    first, last = shown[0].start, max(span.end for span in shown)
    begin = folded.rfind("\n", 0, first) + 1
    # Folding keeps the lines, so only these need mapping back.
    number, count = folded.count("\n", 0, begin), folded.count("\n", begin, last) + 1
    line = "\n".join(text.split("\n", number + count)[number : number + count])
    finish = begin + len(fold(line))
    inside = [(span.start, span.end) for span in spans if begin <= span.start < span.end <= finish]
    [(first, last), *marks] = unfold(
        line, [(a - begin, b - begin) for a, b in [(first, last), *inside]]
    )
    start, end = _window(line, first, last)

    # A passage's line may open with its role's mark.
    shown_text = "…" * bool(start)
    start += len(line[start:]) - len(line[start:].lstrip("\x01\x02\x03\x04\x05 \t"))
    ranges: list[list[int]] = []
    for low, high in marks:
        if high <= start or low >= end:
            continue
        gap, high = line[start:low], min(high, end)
        shown_text += _SPACE.sub(" ", gap)
        if gap or not ranges:
            ranges.append([utf16_length(shown_text), 0])
        shown_text += _SPACE.sub(" ", line[max(low, start) : high])
        ranges[-1][1], start = utf16_length(shown_text), high
    shown_text += _SPACE.sub(" ", line[start:end]).rstrip() + "…" * (end < len(line))
    return Excerpt(shown_text, ranges)


def _window(line: str, first: int, last: int) -> tuple[int, int]:
    """The match comes early in it, as a narrow list shows only the start."""
    start = first - _BEFORE if first > 2 * _BEFORE or last > WIDTH else 0
    if start > 0 and (space := line.find(" ", start, first)) >= 0:
        start = space + 1
    start = max(start, 0)
    end = start + WIDTH
    if end < len(line) and (space := line.rfind(" ", max(last, end - _BEFORE), end)) >= 0:
        end = space
    return start, end
