"""Finds a query's words again in a text, and cuts out the line to show."""

import re
from collections.abc import Sequence
from functools import lru_cache

from title_lsp.search.terms import Term
from title_lsp.store.index.words import HUMP, unfold
from title_lsp.text import utf16_length

WIDTH = 160
_BEFORE = 30
_MOST_SPANS = 60
# Told by what they are not, as a class that spans Unicode takes milliseconds to compile.
_REST_OF_WORD = re.compile(r"[^\x00-/:-`{-\x7f]*")
_BETWEEN_WORDS = r"[\x06-/:-`{-\x7f]*"
_SPACE = re.compile(r"\s+")
_SIGNED = re.compile("([a-z]+)plusplus|([a-z])sharp")
_LINE_OPENING = "\x01\x02\x03\x04\x05 \t"

Span = tuple[int, int, int, float]
"""A start and an end in the folded text, which term that is, and what it is worth."""


class Spotter:
    def __init__(self, terms: Sequence[Term], rarities: Sequence[float]) -> None:
        self._needles = [
            (*needle, variant.prefix, nth, variant.weight * rarities[nth])
            for nth, term in enumerate(terms)
            for variant in term.variants
            for needle in _needles(variant.words)
        ]

    def spans(self, folded: str) -> list[Span]:
        lowered, spans = folded.lower(), []
        for first, phrase, prefix, term, weight in self._needles:
            start = lowered.find(first)
            while start >= 0:
                end = start + len(first)
                if phrase:
                    end = found.end() if (found := phrase.match(lowered, start)) else 0
                if end and prefix and (rest := _REST_OF_WORD.match(folded, end)):
                    end = rest.end()
                if (
                    end
                    and (not folded[start - 1 : start].isalnum() or HUMP.match(folded, start))
                    and (prefix or _ends_word(folded, end))
                ):
                    spans.append((start, end, term, weight))
                start = lowered.find(first, start + 1)
        return sorted(spans)


@lru_cache(maxsize=512)
def _needles(words: tuple[str, ...]) -> list[tuple[str, re.Pattern[str] | None]]:
    """What a match starts with, and for several words the whole of it."""
    if len(words) > 1:
        return [(words[0], re.compile(_BETWEEN_WORDS.join(words)))]
    if signed := _SIGNED.fullmatch(words[0]):
        return [(words[0], None), (f"{signed[1]}++" if signed[1] else f"{signed[2]}#", None)]
    return [(words[0], None)]


def _ends_word(folded: str, end: int) -> bool:
    goes_on = folded[end : end + 1].isalnum() and folded[end - 1].isalnum()
    return not goes_on or bool(HUMP.match(folded, end))


def term_weights(spans: Sequence[Span]) -> dict[int, float]:
    weights: dict[int, float] = {}
    for _, _, term, weight in spans:
        if weight > weights.get(term, 0):
            weights[term] = weight
    return weights


def excerpt(text: str, folded: str, spans: Sequence[Span]) -> tuple[str, list[list[int]]]:
    """The line that these spans start in, or its best part, and their ranges in that."""
    begin = folded.rfind("\n", 0, spans[0][0]) + 1
    # Folding keeps the lines, so only these need mapping back.
    first_line = folded.count("\n", 0, begin)
    last_line = first_line + folded.count("\n", begin, max(span[1] for span in spans))
    line = "\n".join(text.split("\n", last_line + 1)[first_line : last_line + 1])
    marks = unfold(line, [(span[0] - begin, span[1] - begin) for span in spans])
    start, end = 0, len(line)
    if end > WIDTH or marks[0][0] > 2 * _BEFORE:
        start, end = _window(line, [(*mark, *s[2:]) for mark, s in zip(marks, spans, strict=True)])

    shown = "…" * bool(start)
    start = len(line) - len(line[start:].lstrip(_LINE_OPENING))
    ranges: list[list[int]] = []
    for low, high in marks:
        if high <= start or low >= end:
            continue
        gap, high = line[start:low], min(high, end)
        shown += _SPACE.sub(" ", gap)
        if gap or not ranges:
            ranges.append([utf16_length(shown), 0])
        shown += _SPACE.sub(" ", line[max(low, start) : high])
        ranges[-1][1], start = utf16_length(shown), high
    return shown + _SPACE.sub(" ", line[start:end]).rstrip() + "…" * (end < len(line)), ranges


def _window(line: str, spans: Sequence[Span]) -> tuple[int, int]:
    """Around the spans that tell most. They come early, as a narrow list shows only the start."""
    spans = spans[:_MOST_SPANS]
    groups = (
        [span, *(later for later in spans[nth + 1 :] if later[1] <= span[0] + WIDTH - _BEFORE)]
        for nth, span in enumerate(spans)
    )
    best = max(groups, key=lambda group: sum(term_weights(group).values()))
    first, last = best[0][0], best[-1][1]
    start = max(0, first - _BEFORE) if first > 2 * _BEFORE or last > WIDTH else 0
    if start and (space := line.find(" ", start, first)) >= 0:
        start = space + 1
    end = start + WIDTH
    if end < len(line) and (space := line.rfind(" ", max(last, end - _BEFORE), end)) >= 0:
        end = space
    return start, end
