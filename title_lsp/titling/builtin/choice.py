"""Chooses the title of one exchange from the candidates in its request and its reply."""

import re
from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

from title_lsp.titling.builtin import chinese, english, other_languages, wording
from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.candidate import Candidate, Kind
from title_lsp.titling.builtin.prose import Prose
from title_lsp.titling.builtin.salience import Salience, terms
from title_lsp.titling.builtin.subjects import Subjects

# Each is added to a candidate's expected overlap with an ideal title, which runs up to about 0.7.
_WHEN_ASKED = {
    Kind.REQUEST: 0.16,
    Kind.PROBLEM: 0.16,
    Kind.QUESTION: 0.13,
    Kind.SEQUEL: 0.11,
    Kind.PURPOSE: 0.09,
    Kind.LOOK: 0.02,
    Kind.SUBJECT: 0.0,
    Kind.STATEMENT: -0.03,
}
_WHEN_RESTATED = {
    Kind.REQUEST: 0.09,
    Kind.DONE: 0.07,
    Kind.SEQUEL: 0.04,
    Kind.PROBLEM: 0.04,
    Kind.LOOK: -0.01,
}
_WHEN_PASTED = 0.1
_WHEN_ASSEMBLED = 0.01
_WHEN_QUOTED = -0.05
_WHEN_SHORT = -0.1
_WHEN_VAGUE = -0.25
_PER_SENTENCE_BEFORE = -0.025

_LEADERS = 4
_NOT_TASKS = (Kind.STATEMENT, Kind.SUBJECT, Kind.DONE)


class Choice(NamedTuple):
    title: str
    is_specific: bool
    """False for one such as "Run the tests", which could belong to any session."""
    is_task: bool
    """Whether the user asked or complained, as opposed to remarking or answering."""
    subjects: Subjects | None
    """Only English has them."""


def choose(request: Prose, reply: Prose, whole_reply: str, later: list[str]) -> Choice | None:
    typed = " ".join(request.sentences)
    language = _language(typed or " ".join(reply.sentences))
    salience = Salience(request, reply, whole_reply, later)
    asked = list(_asked(request, language))
    # With no grammar to go by, a restatement cannot be told from the rest of a reply.
    opening = [] if language is other_languages else reply.sentences[:3]
    offers = [(w, each.text) for w, each in (*asked, *_weighted(opening, language, _WHEN_RESTATED))]
    if subjects := Subjects(request, reply, salience) if language is english else None:
        offers += [(_WHEN_ASSEMBLED, title) for title in subjects.titles()]
        offers += [(_WHEN_QUOTED, title) for title in subjects.stretches()]
    if not (best := _best(offers, salience)):
        return None
    if language is english:
        title = wording.english_title(best, f"{typed} {whole_reply[:2000]}")
    elif language is chinese:
        title = best + "的问题" if wording.is_short(best) else best
    else:
        title = wording.capitalise(best)
    is_task = any(candidate.kind not in _NOT_TASKS for _, candidate in asked)
    title = wording.with_ticket(wording.finish(title), typed)
    return Choice(title, not _is_vague(best), is_task, subjects)


def _best(offers: list[tuple[float, str]], salience: Salience) -> str | None:
    scores: dict[str, float] = {}
    for weight, title in offers:
        if len(title) <= wording.LONGEST_TITLE:
            weight += salience.expected_overlap(title) + _WHEN_SHORT * wording.is_short(title)
            scores[title] = max(weight, scores.get(title, weight))
    leaders = sorted(scores, key=scores.__getitem__, reverse=True)[:_LEADERS]
    return max(leaders, key=lambda t: scores[t] + _WHEN_VAGUE * _is_vague(t), default=None)


def _language(text: str) -> ModuleType:
    if chinese.has_han(text) and not other_languages.is_japanese(text):
        # Chinese prose borrows many English words, and English prose few Chinese ones.
        characters = len(re.findall(chinese.HAN, text))
        if characters > 2 * sum(word in lexicon.VAGUE for word in text.lower().split()):
            return chinese
    return other_languages if other_languages.is_other_language(text) else english


def _asked(request: Prose, language: ModuleType) -> Iterator[tuple[float, Candidate]]:
    sentences = request.sentences[:5] + request.sentences[5:][-2:]
    yield from _weighted(sentences, language, _WHEN_ASKED)
    for error in request.errors[:2]:
        for candidate in (chinese if language is chinese else english).error_candidates(error):
            yield _WHEN_PASTED, candidate


def _weighted(
    sentences: list[str], language: ModuleType, weights: dict[Kind, float]
) -> Iterator[tuple[float, Candidate]]:
    for position, sentence in enumerate(sentences):
        for candidate in language.candidates(sentence):
            if candidate.kind in weights:
                yield weights[candidate.kind] + _PER_SENTENCE_BEFORE * min(position, 4), candidate


def _is_vague(title: str) -> bool:
    return lexicon.VAGUE.issuperset(terms(chinese.substance(title)))
