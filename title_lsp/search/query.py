"""Splits a query into the things that it asks for. Only a pair of double quotes is syntax."""

import re
from typing import NamedTuple

from title_lsp.store.index.words import HUMP, SIGNED, TERM_BREAK, WORD, fold, spell_signs

MOST_ASKS = 16
MOST_WORDS = 128
FEW_WORDS = 4
"""Up to this many are keywords, each of which is meant."""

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
# How a sentence speaks of a session. These may also be its subject, so they count a little.
_FRAMING = frozenset(
    """ago ask asked asking back came chat conversation day discussed find got kind last made make
    need needed one out over remember said session sort talked time told tried up wanted week
    went yesterday""".split()  # noqa: SIM905
)


class Ask(NamedTuple):
    """A word, a name of several words such as `rules.yaml`, or a quoted phrase."""

    words: tuple[str, ...]
    parts: tuple[str, ...] = ()
    """The words, with `camelCase` taken apart."""
    literal: bool = False
    """Never forgiven."""
    quoted: bool = False
    unfinished: bool = False
    """It ends the query, and may be half typed."""
    minor: bool = False


def parse(query: str) -> list[Ask]:
    asks: list[Ask] = []
    for number, text in enumerate(_QUOTED.split(query)):
        quoted = number % 2 == 1
        for piece in [text] if quoted else TERM_BREAK.split(_CLITIC.sub("", text) or text):
            asks += _asks_in(fold(piece), quoted)
    if asks and not asks[-1].literal and WORD.search(fold(query[-1]).lower()):
        asks[-1] = asks[-1]._replace(unfinished=True)
    is_sentence = len(asks) > FEW_WORDS or any(map(_is_filler, asks))
    asks = [ask._replace(minor=is_sentence and _is_among(_FRAMING, ask)) for ask in asks]
    if telling := [ask for ask in asks if not _is_filler(ask)]:
        # A last `an` may be the start of `android`.
        begun = [ask._replace(minor=True) for ask in asks if ask.unfinished and _is_filler(ask)]
        asks = telling + begun
    if all(ask.minor for ask in asks):
        asks = [ask._replace(minor=False) for ask in asks if not _is_filler(ask)]
    return _bounded(list({(ask.words, ask.quoted): ask for ask in asks}.values()))


def _asks_in(piece: str, quoted: bool) -> list[Ask]:
    names = [(spell_signs(name),) for name in SIGNED.findall(piece)]
    asks = [Ask(name, name, literal=True) for name in names]
    if quoted:
        words = _words(piece)
        signed = [ask._replace(quoted=True) for ask in asks]
        is_signed_name = SIGNED.fullmatch(piece.strip())
        return signed + [Ask(words, literal=True, quoted=True)] * bool(words and not is_signed_name)
    for text in SIGNED.split(piece):
        if words := _words(text):
            asks.append(Ask(words, _words(HUMP.sub(" ", text))))
    return asks


def _words(folded: str) -> tuple[str, ...]:
    return tuple(WORD.findall(folded.lower()))


def _is_filler(ask: Ask) -> bool:
    return _is_among(FILLER, ask)


def _is_among(words: frozenset[str], ask: Ask) -> bool:
    return not ask.literal and len(ask.words) == 1 and ask.words[0] in words


def _bounded(asks: list[Ask]) -> list[Ask]:
    """Of a pasted paragraph, the phrases and the longest words count."""
    telling = sorted(asks, key=lambda ask: (not ask.quoted, -len("".join(ask.words))))
    kept: dict[Ask, Ask] = {}
    room = MOST_WORDS
    for ask in telling[:MOST_ASKS]:
        if room > 0:
            kept[ask] = ask._replace(words=ask.words[:room], parts=ask.parts[:room])
            room -= len(ask.words)
    return [kept[ask] for ask in asks if ask in kept]
