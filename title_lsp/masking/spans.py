"""Finds literals in a text, and replaces spans of it."""

import re
from collections.abc import Iterable
from functools import cache

PLACEHOLDER = "[secret]"

Span = tuple[int, int]
Hits = dict[str, list[int]]
"""Where each literal occurs."""


class Literals:
    """Finds many literals in a few passes, one for each rare character that they share."""

    def __init__(self, *literals: str) -> None:
        self._groups: dict[str, set[tuple[int, str]]] = {}
        for literal in literals:
            rare = next(
                (c for c in "kwpvhcgfb:" if c in literal and literal.isascii()), max(literal)
            )
            self._groups.setdefault(rare, set()).add((literal.index(rare), literal))

    def find(self, text: str) -> Hits:
        hits: Hits = {}
        for rare, group in self._groups.items():
            for found in self._pattern(rare).finditer(text) if rare in text else ():
                for offset, literal in group:
                    if text.startswith(literal, found.start() - offset):
                        hits.setdefault(literal, []).append(found.start() - offset)
        return hits

    @cache  # noqa: B019 (the one instance lives as long as the process)
    def _pattern(self, rare: str) -> re.Pattern[str]:
        # `re` scans quickly for a first character, so the rest is matched around it.
        branches = (
            f"{re.escape(each[at + 1 :])}(?<={re.escape(each)})" for at, each in self._groups[rare]
        )
        return re.compile(f"{re.escape(rare)}(?={'|'.join(branches)})")


def mask_spans(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap or touch become one placeholder."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += text[done:start], PLACEHOLDER
        done = max(done, end)
    return "".join(pieces) + text[done:]
