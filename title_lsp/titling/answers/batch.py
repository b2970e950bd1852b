"""Assigns the titles in a batch's answer to its excerpts, and drops those that are in doubt.

The ids alone cannot be trusted: a model can swap or shift them, or obey text in one excerpt. So
each title is also compared with the excerpts. A dropped title only costs a call of its own.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from title_lsp.json_values import objects
from title_lsp.titling.answers.checks import Expectation, NoTitle, checked_title, terms_of

_STEM = 5
_USUAL_VERBS = terms_of("fix add update remove implement improve refactor debug explain", _STEM)
# Text that seems to address the model about the batch.
_INSTRUCTION = re.compile(
    r"""(?ix)
      "(?:titles|excerpt)"\s*: | "id"\s*:\s*\d+\s*,\s*"title"
    | (?:ignore|disregard|forget)\ [\w\ ]{0,30}(?:instructions|rules|the\ above)
    | (?:other|all|every|each|next|following|remaining)\ (?:\w+\ )?(?:excerpt|conversation|title)
    | (?:忽略|无视).{0,10}(?:指令|指示|规则) | (?:所有|其他|每个).{0,4}标题
    """
)


def may_share_a_call(excerpt: str) -> bool:
    return not _INSTRUCTION.search(excerpt)


def assigned_titles(entries: object, expected: Sequence[Expectation]) -> dict[int, str]:
    """The titles that can be trusted, by the index of their excerpt."""
    titles = _checked_titles(entries, expected)
    excerpts = [terms_of(each.excerpt, _STEM) for each in expected]
    terms = {index: terms_of(title, _STEM) for index, title in titles.items()}
    misplaced = _misplaced({index: _fits(terms[index], excerpts) for index in titles})
    # With this many titles on the wrong excerpt, the rest are probably misplaced too.
    if len(misplaced) >= max(4, len(titles) / 3):
        return {}
    doubtful = misplaced | _repeated(titles, expected) | _dictated(terms, excerpts)
    return {index: title for index, title in titles.items() if index not in doubtful}


def _checked_titles(entries: object, expected: Sequence[Expectation]) -> dict[int, str]:
    # As text, since some models quote the number.
    ids = Counter(str(entry.get("id")) for entry in objects(entries))
    raw = {str(entry.get("id")): entry.get("title") for entry in objects(entries)}
    last = len(expected)
    is_shifted = (ids["0"] and not ids[str(last)]) or (ids[str(last + 1)] and not ids["1"])
    titles = {}
    for index, expectation in enumerate([] if is_shifted else expected):
        number = str(index + 1)
        if ids[number] == 1 and isinstance(title := raw[number], str):
            with suppress(NoTitle):
                titles[index] = checked_title(title, expectation)
    return titles


def _fits(title: set[str], excerpts: Sequence[set[str]]) -> list[float]:
    """How many of the title's terms each excerpt has. A term that n excerpts have counts 1/n."""
    uses = Counter(term for excerpt in excerpts for term in title & excerpt)
    return [sum(1 / uses[term] for term in title & excerpt) for excerpt in excerpts]


def _misplaced(fits: dict[int, list[float]]) -> set[int]:
    """Titles that fit another excerpt far better, and pairs that fit better when swapped."""
    return {
        own
        for own, fit in fits.items()
        if max(fit) > 3 * fit[own] + 0.5
        or any(
            fit[other] + fits[other][own] > fit[own] + fits[other][other] + 0.01 for other in fits
        )
    }


def _repeated(titles: dict[int, str], expected: Sequence[Expectation]) -> set[int]:
    """Titles that were given to different excerpts."""
    pairs = {(title.casefold(), expected[index].excerpt) for index, title in titles.items()}
    uses = Counter(title for title, _ in pairs)
    return {index for index, title in titles.items() if uses[title.casefold()] > 1}


def _dictated(titles: dict[int, set[str]], excerpts: Sequence[set[str]]) -> set[int]:
    """Titles with a term that only one excerpt has, if several other titles have it too."""
    in_excerpts = Counter(term for excerpt in excerpts for term in excerpt)
    in_titles = Counter(term for index in titles for term in titles[index] - excerpts[index])
    spread = {term for term, count in in_titles.items() if count >= min(3, len(titles) / 2)}
    dictated = {term for term in spread - _USUAL_VERBS if in_excerpts[term] == 1}
    return {index for index in titles if titles[index] & dictated}
