"""Splits a query into terms. Only a pair of double quotes is syntax."""

import re
from typing import NamedTuple

from title_lsp.store.index.text.words import (
    HUMP,
    SIGNED,
    TERM_BREAK,
    WORD,
    Phrase,
    fold,
    spell_signs,
)

MAX_TERMS = 16
MAX_WORDS = 128
FEW_WORDS = 4
"""A query of up to this many words is taken as keywords, and a longer one as a sentence."""

_QUOTED = re.compile('["“„]([^"“”„]*)["”“]')
_CLITIC = re.compile(r"(?i)(?<=[a-z])['’](?:s|d|m|ll|re|ve)\b|\b[a-z]+n['’]t\b")
FILLER = frozenset(
    """a about after again also am an and any anything are as at be because been before being but
    by can could did didnt do does doesnt doing dont for from had has have having he her here him
    his how i if im in into is it its just me might my no not of on or our please she should
    so some somehow something stuff than that the their them then there these they thing
    things this those to too us very was we were what when where whether which while who why will
    with would you your
    au avec ce dans de des du en est et il je la le les ou pas pour que qui sur un une
    das dem den der ein eine ich ist mit nicht und von wo zu
    con del el las los para por una uma
    в где и как мы на не по с что это я""".split()  # noqa: SIM905
)
# Words that people use to refer to a session. They may also be its subject, so they count a little.
_FRAMING = frozenset(
    """ago ask asked asking back came chat conversation day discussed find got kind last made make
    need needed one out over remember said session sort talked time told tried up wanted week
    went yesterday""".split()  # noqa: SIM905
)


class QueryTerm(NamedTuple):
    """A word, a name of several words such as `rules.yaml`, or a quoted phrase."""

    words: tuple[str, ...]
    parts: tuple[str, ...] = ()
    """The words, with `camelCase` taken apart."""
    literal: bool = False
    """Match exactly: no stemming or typo correction."""
    quoted: bool = False
    unfinished: bool = False
    """It ends the query, and may be half typed."""
    minor: bool = False
    """It counts for little, and cannot find a session by itself."""


def parse(query: str) -> list[QueryTerm]:
    terms: list[QueryTerm] = []
    for number, text in enumerate(_QUOTED.split(query)):
        quoted = number % 2 == 1
        for piece in [text] if quoted else TERM_BREAK.split(_CLITIC.sub("", text) or text):
            terms += _terms_in(fold(piece), quoted)
    if terms and not terms[-1].literal and WORD.search(fold(query[-1]).lower()):
        terms[-1] = terms[-1]._replace(unfinished=True)
    is_sentence = len(terms) > FEW_WORDS or any(map(_is_filler, terms))
    terms = [term._replace(minor=is_sentence and _is_one_of(_FRAMING, term)) for term in terms]
    if content := [term for term in terms if not _is_filler(term)]:
        # A last `an` may be the start of `android`.
        begun = [
            term._replace(minor=True) for term in terms if term.unfinished and _is_filler(term)
        ]
        terms = content + begun
    if all(term.minor for term in terms):
        terms = [term._replace(minor=False) for term in terms if not _is_filler(term)]
    return _bounded(list({(term.words, term.quoted): term for term in terms}.values()))


def word_runs(query: str) -> list[Phrase]:
    """Every three words in a row of a sentence, filler included. A typo spoils three at most."""
    words = _words(fold(query))
    runs = [words[n : n + 3] for n in range(len(words) - 2)] if len(words) > FEW_WORDS else []
    return list(dict.fromkeys(run for run in runs if not FILLER.issuperset(run)))[:MAX_TERMS]


def _terms_in(piece: str, quoted: bool) -> list[QueryTerm]:
    names = [(spell_signs(name),) for name in SIGNED.findall(piece)]
    terms = [QueryTerm(name, name, literal=True) for name in names]
    if quoted:
        words = _words(piece)
        signed = [term._replace(quoted=True) for term in terms]
        if not words or SIGNED.fullmatch(piece.strip()):
            return signed
        return [*signed, QueryTerm(words, literal=True, quoted=True)]
    for text in SIGNED.split(piece):
        if words := _words(text):
            terms.append(QueryTerm(words, _words(HUMP.sub(" ", text))))
    return terms


def _words(folded: str) -> tuple[str, ...]:
    return tuple(WORD.findall(folded.lower()))


def _is_filler(term: QueryTerm) -> bool:
    return _is_one_of(FILLER, term)


def _is_one_of(words: frozenset[str], term: QueryTerm) -> bool:
    return not term.literal and len(term.words) == 1 and term.words[0] in words


def _bounded(terms: list[QueryTerm]) -> list[QueryTerm]:
    """Limits a long query to its quoted phrases and its longest words."""
    longest = sorted(terms, key=lambda term: (not term.quoted, -len("".join(term.words))))
    kept: dict[QueryTerm, QueryTerm] = {}
    room = MAX_WORDS
    for term in longest[:MAX_TERMS]:
        if room > 0:
            kept[term] = term._replace(words=term.words[:room], parts=term.parts[:room])
            room -= len(term.words)
    return [kept[term] for term in terms if term in kept]
