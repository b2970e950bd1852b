"""Finds each query term in the index: its forms, completions and nearest spellings."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby, pairwise
from string import ascii_lowercase
from typing import NamedTuple

import Stemmer  # type: ignore[import-not-found]
from cachetools import LRUCache

from title_lsp.search.query import FILLER, MAX_TERMS, QueryTerm
from title_lsp.store.index.text.lookup import Hits, Lookup
from title_lsp.store.index.text.words import Phrase, is_unspaced

_FORM, _COMPLETION = 0.9, 0.8
LOOSE = 0.5
"""The weight of a doubtful variant, which does not count as having the word."""
_MINOR = 0.25
CACHED_TERMS = 16
_MAX_FORMS, _MAX_SPELLINGS = 8, 3
_LONGEST_SPELLED = 32
_RARE = 3
"""A word that the history uses at most this often may be a typo there too."""
_COUNTED = 1500
"""Past this many uses, a word counts once per passage, which is much less to fetch."""
_SENTENCE = 5
_LANGUAGES = {range(0x370, 0x400): "greek", range(0x400, 0x530): "russian"}


class Variant(NamedTuple):
    words: tuple[str, ...]
    weight: float
    hits: Hits
    prefix: bool = False


class Term(NamedTuple):
    parts: list[list[Variant]]
    """A session has the term if it has a variant of every part. The best variant is first."""
    weight: float = 1
    required: bool = False

    @property
    def minor(self) -> bool:
        return self.weight == _MINOR

    @property
    def variants(self) -> list[Variant]:
        return [variant for part in self.parts for variant in part]


class Vocabulary:
    """Caches lookups. It is valid until the index changes."""

    def __init__(self) -> None:
        self.initials = LRUCache[str, dict[str, int]](26)
        self.variants = LRUCache[QueryTerm, list[Variant]](CACHED_TERMS)
        self.runs = LRUCache[Phrase, Hits](2 * MAX_TERMS)


class Terms:
    def __init__(self, lookup: Lookup, vocabulary: Vocabulary) -> None:
        self._lookup, self._vocabulary = lookup, vocabulary
        self._words_left = MAX_TERMS

    def find(self, query: Sequence[QueryTerm]) -> list[Term]:
        joined = self._joined(query)
        terms = []
        for typed in query:
            if typed.literal:
                # A quoted phrase must not match the parts of a `camelCase` name.
                columns = "-code" if typed.quoted and typed.parts != typed.words else ""
                found = self._phrase(typed.words, 1, columns=columns)
                terms.append(Term([found], required=typed.quoted))
            elif found := _best_first(self._cached(typed) + joined.get(typed, [])):
                terms.append(Term([found], _MINOR if typed.minor else 1))
            else:
                terms += self._split_terms(typed)
        return terms

    def run(self, words: Phrase) -> Hits:
        """The passages that have exactly these words in a row."""
        if words not in self._vocabulary.runs:
            self._vocabulary.runs[words] = self._lookup.phrase(words)
        return self._vocabulary.runs[words]

    def _cached(self, typed: QueryTerm) -> list[Variant]:
        if typed not in self._vocabulary.variants:
            self._vocabulary.variants[typed] = self._variants(typed)
        return self._vocabulary.variants[typed]

    def _variants(self, typed: QueryTerm) -> list[Variant]:
        if typed.minor and typed.words[0] in FILLER:
            return self._completions(typed.words[0])
        if len(typed.words) == 1 and not is_unspaced(typed.words[0]):
            humps = self._phrase(typed.parts, 1, prefix=typed.unfinished) if typed.parts[1:] else []
            spell = not (humps or typed.minor)
            return self._word(typed.words[0], typed.unfinished, spell=spell) + humps
        shapes = dict.fromkeys([typed.words, typed.parts, ("".join(typed.words),)])
        found = [each for words in shapes for each in self._phrase(words, 1)]
        if typed.unfinished or not found:
            weight = LOOSE if found else _COMPLETION
            found += [v for words in shapes for v in self._phrase(words, weight, prefix=True)]
        return found

    def _joined(self, query: Sequence[QueryTerm]) -> dict[QueryTerm, list[Variant]]:
        """`web hook` also finds `webhook`."""
        found: dict[QueryTerm, list[Variant]] = {}
        for pair in pairwise(query):
            if all(len(typed.words) == 1 and not typed.literal for typed in pair):
                variants = self._phrase((pair[0].words[0] + pair[1].words[0],), _FORM)
                for typed in pair:
                    found.setdefault(typed, []).extend(variants)
        return found

    def _split_terms(self, typed: QueryTerm) -> list[Term]:
        """Splits a name or a run of characters that no session has as it was typed."""
        if len(typed.parts) < 2:
            return [Term([[]], _MINOR if typed.minor else 1)]
        parts: list[list[Variant]] = []
        is_sentence = False
        for unspaced, group in groupby(typed.parts, is_unspaced):
            run = tuple(group)
            if not unspaced:
                words = [word for word in run if word not in FILLER] or run
                parts += [self._part(word) for word in words]
            elif whole := self._phrase(run, 1):
                parts.append(whole)
            elif len(run) >= _SENTENCE and run[0] >= "\u3000":
                is_sentence = True
                parts += [self._phrase(pair, 1) for pair in pairwise(run[: 2 * MAX_TERMS])]
            else:
                halves = [run[:2], run[2:]] if len(run) == 4 and run[0] >= "\u3000" else [run]
                parts += [self._phrase(half, 1) for half in halves]
        pairs = [Term([part], LOOSE) for part in parts if part] if is_sentence else []
        return pairs or [Term(parts)]

    def _part(self, word: str) -> list[Variant]:
        self._words_left -= 1
        if self._words_left < 0:
            return self._phrase((word,), 1)
        return _best_first(self._word(word, False))

    def _word(self, word: str, unfinished: bool, *, spell: bool = True) -> list[Variant]:
        if len(word) < 3 or word in FILLER:
            longer = self._phrase((word,), _COMPLETION, prefix=True) if unfinished else []
            return self._phrase((word,), 1) + longer
        found, related = self._forms(word, 1)
        known = {variant.words[0] for variant in found}
        longer_words = {other for other in related if other.startswith(word)} - known
        if longer_words and (unfinished or not found or (len(word) > 3 and word.isalpha())):
            weight = _COMPLETION if unfinished or not found else LOOSE
            found += self._phrase((word,), weight, prefix=True)
            known |= longer_words
        uses = sum(related[each] for each in known)
        if spell and uses <= _RARE and word.isalpha() and 3 < len(word) <= _LONGEST_SPELLED:
            for other, weight in self._spellings(word, uses):
                if " " in other:
                    found += self._phrase(tuple(other.split()), weight)
                elif other not in known:
                    forms = self._forms(other, weight)[0]
                    found += [variant for variant in forms if variant.words[0] not in known]
                    known |= {variant.words[0] for variant in forms}
        return found

    def _forms(self, word: str, weight: float) -> tuple[list[Variant], dict[str, int]]:
        """The word and those with its stem, and the uses of all words that start like them."""
        language = next((name for r, name in _LANGUAGES.items() if ord(word[0]) in r), "english")
        stemmer = Stemmer.Stemmer(language, 0)
        stem = stemmer.stemWord(word)
        # `making` has the stem `make`, and `tries` and `try` have `tri`.
        start = stem[:-1] if stem[-1:] in "eiy" else stem
        while not word.startswith(start):
            start = start[:-1]
        related = self._lookup.words_from(start if len(start) > 1 else word)
        stems = zip(related, stemmer.stemWords(list(related)), strict=True)
        forms = [other for other, its_stem in stems if its_stem == stem and other not in FILLER]
        forms.sort(key=lambda form: (form != word, -related[form]))
        variants = []
        for form in forms[:_MAX_FORMS]:
            counted = related[form] <= _COUNTED
            hits = self._lookup.occurrences(form) if counted else self._lookup.phrase([form])
            variants.append(Variant((form,), weight * (1 if form == word else _FORM), hits))
        return variants, related

    def _words_with_initial(self, word: str) -> dict[str, int]:
        if word[0] not in self._vocabulary.initials:
            self._vocabulary.initials[word[0]] = self._lookup.words_from(word[0])
        return self._vocabulary.initials[word[0]]

    def _completions(self, start: str) -> list[Variant]:
        counts = self._words_with_initial(start) if len(start) > 1 else {}
        words = [word for word in counts if word.startswith(start) and word not in FILLER]
        likeliest = nlargest(_MAX_FORMS, words, key=counts.__getitem__)
        return [variant for word in likeliest for variant in self._phrase((word,), _COMPLETION)]

    def _spellings(self, word: str, uses: int) -> Iterator[tuple[str, float]]:
        """Likely corrections of a word that the history has `uses` times, with their weights."""
        # Imported here, since most queries have no typo.
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        counts = self._words_with_initial(word)
        most_edits = 1 if uses or len(word) < 7 else 2
        near = process.extract(
            word, counts.keys(), scorer=OSA.distance, score_cutoff=most_edits, limit=None
        )
        edits = {other: n for other, n, _ in near if n and counts[other] > 3 * uses}
        others = {} if uses else self._lookup.counts(_other_starts(word))
        edits |= dict.fromkeys(others, 1)
        if not uses and 1 not in edits.values():
            cuts = (f"{word[:cut]} {word[cut:]}" for cut in range(2, len(word) - 1))
            edits |= {two: 1 for two in cuts if self._lookup.phrase(two.split())}
        fewest = min(edits.values(), default=0)
        nearest = [other for other in edits if edits[other] == fewest and other not in FILLER]
        # Swapped, doubled and dropped letters are likelier typos than a wrong letter.
        nearest.sort(key=lambda other: -counts.get(other, others.get(other, 0)))
        nearest.sort(key=lambda other: not set(word) <= set(other))
        for place, other in enumerate(nearest[:_MAX_SPELLINGS]):
            yield other, LOOSE if place or uses else _FORM

    def _phrase(
        self, words: tuple[str, ...], weight: float, *, prefix: bool = False, columns: str = ""
    ) -> list[Variant]:
        hits = self._lookup.phrase(words, prefix=prefix, columns=columns)
        return [Variant(words, weight, hits, prefix)] if hits else []


def _other_starts(word: str) -> list[str]:
    """Corrections that have another first letter."""
    corrections = [word[1:], word[1] + word[0] + word[2:]]
    if word.isascii():
        rests = (word, word[1:]) if len(word) > 4 else (word,)
        corrections += [letter + rest for letter in ascii_lowercase for rest in rests]
    return corrections


def _best_first(variants: list[Variant]) -> list[Variant]:
    return sorted(variants, key=lambda variant: -variant.weight)
