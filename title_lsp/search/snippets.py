"""Finds a query's words in a text, and cuts out the line that shows them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from title_lsp.store.index.text.words import HUMP, Phrase, fold, unfold
from title_lsp.text import utf16_length

WIDTH = 160
_BEFORE = 30
_MAX_SPANS = 60
# Negated ASCII ranges, because a class that spans Unicode takes milliseconds to compile.
_REST_OF_WORD = re.compile(r"[^\x00-/:-`{-\x7f]*")
_BETWEEN_WORDS = r"[\x07-/:-`{-\x7f]*"
_SPACE = re.compile(r"\s+")
_MARK = re.compile("[\x01-\x06]")
_SIGNED = re.compile("([a-z]+)plusplus|([a-z])sharp")
_LINE_OPENING = "\x01\x02\x03\x04\x05\x06 \t\n"


class Span(NamedTuple):
    """An occurrence in folded text."""

    start: int
    end: int
    term: int
    weight: float


class Highlighter:
    def __init__(self, phrases: Iterable[tuple[Phrase, bool, int, float]]) -> None:
        """Each phrase comes with whether it is a prefix, its term's number, and its weight."""
        self._needles = [
            (first, pattern, prefix, term, weight)
            for words, prefix, term, weight in phrases
            for first, pattern in _needles(words)
        ]

    def spans(self, folded: str) -> Iterator[Span]:
        """By phrase, and then by position."""
        lowered = folded.lower()
        for first, pattern, prefix, term, weight in self._needles:
            start = lowered.find(first)
            while start >= 0:
                end = start + len(first)
                if pattern:
                    end = found.end() if (found := pattern.match(lowered, start)) else 0
                if end and prefix and (rest := _REST_OF_WORD.match(folded, end)):
                    end = rest.end()
                if (
                    end
                    and (not folded[start - 1 : start].isalnum() or HUMP.match(folded, start))
                    and (prefix or _ends_word(folded, end))
                ):
                    yield Span(start, end, term, weight)
                start = lowered.find(first, start + 1)


@lru_cache(maxsize=512)
def _needles(words: Phrase) -> list[tuple[str, re.Pattern[str] | None]]:
    """The text that a match starts with and, for several words, a pattern for all of it."""
    if len(words) > 1:
        return [(words[0], re.compile(_BETWEEN_WORDS.join(words)))]
    if signed := _SIGNED.fullmatch(words[0]):
        return [(words[0], None), (f"{signed[1]}++" if signed[1] else f"{signed[2]}#", None)]
    return [(words[0], None)]


def _ends_word(folded: str, end: int) -> bool:
    continues = folded[end : end + 1].isalnum() and folded[end - 1].isalnum()
    return not continues or bool(HUMP.match(folded, end))


def term_weights(spans: Sequence[Span]) -> dict[int, float]:
    weights: dict[int, float] = {}
    for _, _, term, weight in spans:
        if weight > weights.get(term, 0):
            weights[term] = weight
    return weights


def first_snippet(text: str, phrase: Phrase) -> str | None:
    """The text around the phrase's first occurrence, its last word as a prefix, on one line."""
    folded = fold(text)
    if not (found := next(Highlighter([(phrase, True, 0, 1)]).spans(folded), None)):
        return None
    offset, _, [span] = _lines_of(text, folded, [found])
    low = max(0, offset + span.start - WIDTH)
    around = _MARK.sub(" ", text[low : offset + span.end + WIDTH + 1])
    return cut(around, [Span(offset + span.start - low, offset + span.end - low, 0, 1)])[0]


def snippet(text: str, folded: str, spans: Sequence[Span]) -> tuple[str, list[list[int]]]:
    """The line that these sorted spans start in, or its best part, and their ranges in that."""
    _, line, moved = _lines_of(text, folded, spans)
    return cut(line, moved)


def _lines_of(text: str, folded: str, spans: Sequence[Span]) -> tuple[int, str, list[Span]]:
    """Where in `text` the spans' lines start, those lines, and the spans within them."""
    begin = folded.rfind("\n", 0, spans[0].start) + 1
    # Folding keeps line breaks, so only these lines need mapping back.
    first = folded.count("\n", 0, begin)
    last = first + folded.count("\n", begin, max(span.end for span in spans))
    rest = text.split("\n", first)[-1]
    line = "\n".join(rest.split("\n", last - first + 1)[: last - first + 1])
    marks = unfold(line, [(span.start - begin, span.end - begin) for span in spans])
    moved = [Span(*mark, span.term, span.weight) for mark, span in zip(marks, spans, strict=True)]
    return len(text) - len(rest), line, moved


def cut(line: str, spans: Sequence[Span]) -> tuple[str, list[list[int]]]:
    """As `snippet`, for spans in the line itself."""
    start, end = 0, len(line)
    if end > WIDTH or spans[0].start > 2 * _BEFORE:
        start, end = _window(line, spans)
    shown = "…" if start else ""
    start = len(line) - len(line[start:].lstrip(_LINE_OPENING))
    ranges: list[list[int]] = []
    for low, high, _, _ in spans:
        if high <= start or low >= end:
            continue
        gap, high = line[start:low], min(high, end)
        shown += _SPACE.sub(" ", gap)
        if gap or not ranges:
            ranges.append([utf16_length(shown), 0])
        shown += _SPACE.sub(" ", line[max(low, start) : high])
        ranges[-1][1], start = utf16_length(shown), high
    shown += _SPACE.sub(" ", line[start:end]).rstrip()
    return (shown + "…" if end < len(line) else shown), ranges


def _window(line: str, spans: Sequence[Span]) -> tuple[int, int]:
    """The part with the best spans. They come early, as a narrow list cuts off the end."""
    spans = spans[:_MAX_SPANS]
    groups = (
        [span, *(later for later in spans[nth + 1 :] if later.end <= span.start + WIDTH - _BEFORE)]
        for nth, span in enumerate(spans)
    )
    best = max(groups, key=lambda group: sum(term_weights(group).values()))
    first, last = best[0].start, best[-1].end
    start = max(0, first - _BEFORE) if first > 2 * _BEFORE or last > WIDTH else 0
    if start and (space := line.find(" ", start, first)) >= 0:
        start = space + 1
    end = start + WIDTH
    if end < len(line) and (space := line.rfind(" ", max(last, end - _BEFORE), end)) >= 0:
        end = space
    return start, end
