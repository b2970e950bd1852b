"""Chooses the sentence that a session is labelled with.

A sentence scores by how much its keywords recur in the session, times the weight of its turn and
its own weight within the message. The numbers below were tuned on real sessions.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from title_lsp.masking import PLACEHOLDER, mask_strictly
from title_lsp.titling.keywords import keywords
from title_lsp.titling.sentences import (
    errors_in,
    is_remark,
    is_request,
    plain,
    quotation,
    sentences_in,
)
from title_lsp.titling.turns import Entries, Turn, masked, turns_of

_TURNS_QUOTED, _SENTENCES_QUOTED = 8, 6
_CHARACTERS_COUNTED = 500
_KEYWORDS_SCORED = 5
_KEYWORDS_OF_A_NEW_REQUEST = 3
_RARE_KEYWORD = 0.4

# Weights of turns. Favouring early ones also keeps a label from changing as the session grows.
_FIRST_TURN, _PER_EARLIER_TURN, _LAST_TURN = 1.2, 0.9, 0.2
_WORK_EXPONENT = 0.3
_PER_NEWER_TURN = 0.2

# Weights of sentences.
_PER_EARLIER_SENTENCE = 0.8
_HEADING, _REQUEST, _CUT, _REMARK, _NOT_THE_USERS = 1.5, 1.3, 0.9, 0.5, 0.5


def label_of(entries: Entries, *, start: int = 0) -> str:
    """What the row of an untitled session shows."""
    return quote(entries, start=start) or "Untitled session"


def quote(entries: Entries, *, latest: bool = False, start: int = 0) -> str | None:
    """The best sentence of the main work or, with `latest`, of the latest work.

    None only if the user typed nothing that can be shown.
    """
    ranked = _ranked(turns_of(entries, start), latest)
    # Removing markup can join two halves of a secret, so the result is checked again.
    return next((text for text in ranked if text.strip("… ") and _is_safe(text)), None)


def _is_safe(text: str) -> bool:
    shown = text.replace("…", PLACEHOLDER)
    return mask_strictly(shown) == shown


def _ranked(turns: list[Turn], latest: bool) -> Iterator[str]:
    """Quotations, from the best to the last resort."""
    shares = _keyword_shares(turns)
    weights = _turn_weights(turns, latest)
    scores: dict[str, float] = defaultdict(float)
    for turn in sorted(weights, key=weights.__getitem__, reverse=True)[:_TURNS_QUOTED]:
        for text, weight in _candidates(turn):
            values = sorted(_RARE_KEYWORD + shares[word] ** 0.5 for word in keywords(text))
            score = weights[turn] * weight * sum(values[-_KEYWORDS_SCORED:])
            scores[text] = max(scores[text], score)
    yield from sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True)
    for turn in turns[:_TURNS_QUOTED]:
        yield from map(quotation, sentences_in(turn.words.text))
    for turn in turns[:_TURNS_QUOTED]:
        yield quotation(plain(turn.words.text or masked(turn.typed)))


def _keyword_shares(turns: list[Turn]) -> dict[str, float]:
    """For each keyword, the share of requests and replies that use it. Busy turns count more."""
    shares: dict[str, float] = defaultdict(float)
    total = sum(2 * (1 + turn.work) ** 0.5 for turn in turns)
    for turn in turns:
        share = (1 + turn.work) ** 0.5 / total
        replies = (each[:_CHARACTERS_COUNTED] for each in turn.replies[:1] + turn.replies[-1:])
        for text in turn.words.text[:_CHARACTERS_COUNTED], " ".join(replies):
            for word in keywords(text):
                shares[word] += share
    return shares


def _turn_weights(turns: list[Turn], latest: bool) -> dict[Turn, float]:
    work: dict[Turn, int] = {}
    for turn in turns:
        # The work after "yes, go ahead" counts for the request before it.
        if not work or _has_own_subject(turn):
            request = turn
        work[request] = work.get(request, 1) + turn.work
    if latest:
        return {turn: _PER_NEWER_TURN**age for age, turn in enumerate(reversed(work))}
    return {
        turn: work[turn] ** _WORK_EXPONENT
        * (_LAST_TURN + _PER_EARLIER_TURN**place)
        * (1 if place else _FIRST_TURN)
        for place, turn in enumerate(work)
    }


def _has_own_subject(turn: Turn) -> bool:
    text = turn.words.text[:_CHARACTERS_COUNTED]
    count = len(keywords(text))
    return count >= _KEYWORDS_OF_A_NEW_REQUEST or (count > 0 and is_request(text))


def _candidates(turn: Turn) -> list[tuple[str, float]]:
    """The user's sentences with their weights, or failing those an error and the assistant's."""
    text, _, heading = turn.words
    own = [(quotation(plain(heading)), _HEADING), *_quotations(text, _SENTENCES_QUOTED)]
    if any(keywords(quoted) for quoted, _ in own):
        return own
    others = [(quotation(error), _REQUEST) for error in errors_in(text)[:1]]
    for reply in turn.replies[:1] + turn.replies[1:][-1:]:
        others += _quotations(masked(reply), 2)
    return [(quoted, weight * _NOT_THE_USERS) for quoted, weight in others]


def _quotations(text: str, limit: int) -> Iterator[tuple[str, float]]:
    by_place = 1.0
    for sentence in islice(sentences_in(text), limit):
        quoted = quotation(sentence)
        weight = by_place * (_REQUEST if is_request(sentence) else 1)
        weight *= _REMARK if is_remark(quoted) else 1
        yield quoted, weight * (_CUT if quoted.endswith(("…", "?", "？")) else 1)
        if len(keywords(quoted)) > 1:
            by_place *= _PER_EARLIER_SENTENCE
