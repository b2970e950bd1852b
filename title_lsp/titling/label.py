"""Chooses the sentence that a session is labelled with.

A sentence scores by how much its keywords recur in the session, times the weight of its turn and
its own weight within the message. The numbers below were tuned on real sessions.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from title_lsp.masking import PLACEHOLDER, mask_strictly
from title_lsp.text import shorten
from title_lsp.titling.dialog.keywords import keywords
from title_lsp.titling.dialog.own_words import is_saved_prompt
from title_lsp.titling.dialog.sentences import (
    asks_for_new_work,
    errors_in,
    has_pasted_text,
    is_greeting,
    is_remark,
    is_request,
    plain,
    quotation,
    reports_work,
    sentences_in,
)
from title_lsp.titling.dialog.turns import SAMPLE_LENGTH, Entries, Turn, masked, turns_of
from title_lsp.titling.typed import MAX_UTF16_UNITS

_TURNS_QUOTED, _SENTENCES_QUOTED, _REPLIES_QUOTED = 6, 6, 3
_KEYWORDS_SCORED = 5
_KEYWORDS_OF_A_NEW_REQUEST = 3
_RARE_KEYWORD = 0.1
# What the assistant repeats is the subject. What only the user repeats is often a template.
_REQUESTS_SHARE, _REPLIES_SHARE = 0.25, 0.75

# Weights of turns. Favouring early ones also keeps a label from changing as the session grows.
_PLACE_EXPONENT, _WORK_EXPONENT = -0.5, 0.3
_COMMENTED_ON = 0.3

# Weights of sentences.
_HEADING, _REQUEST, _NEW_WORK = 3.5, 1.5, 1.3
_PASTED, _REMARK, _SAVED_PROMPT = 0.6, 0.35, 0.05
_NOT_THE_USERS, _REPORT = 0.2, 2.0


def label_of(entries: Entries) -> str:
    """What the row of an untitled session shows."""
    return quote(entries) or "Untitled session"


def quote(entries: Entries, *, latest: bool = False) -> str | None:
    """The best sentence of the main work or, with `latest`, of the latest work.

    None only if the user typed nothing that can be shown.
    """
    ranked = _ranked(turns_of(entries), latest)
    # Removing markup can join two halves of a secret, so the result is checked again.
    return next((text for text in ranked if text.strip("… ") and _is_safe(text)), None)


def _is_safe(text: str) -> bool:
    shown = text.replace("…", PLACEHOLDER)
    return mask_strictly(shown) == shown


def _ranked(turns: list[Turn], latest: bool) -> Iterator[str]:
    """Quotations, from the best to the last resort."""
    if turns and turns[0].is_inherited and (not latest or len(turns) == 1):
        title = masked(turns[0].typed).replace(PLACEHOLDER, "…")
        yield shorten(title, MAX_UTF16_UNITS)
    requests = _requests(turns)
    weights = _turn_weights(requests, latest)
    shares = _keyword_shares(turns[min(map(turns.index, weights), default=0) :])
    scores: dict[str, float] = defaultdict(float)
    for turn in sorted(weights, key=weights.__getitem__, reverse=True)[:_TURNS_QUOTED]:
        for text, weight in _candidates(requests[turn]):
            values = sorted(_RARE_KEYWORD + shares[word] for word in keywords(text))
            score = weights[turn] * weight * sum(values[-_KEYWORDS_SCORED:])
            scores[text] = max(scores[text], score)
    yield from sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True)
    for turn in turns[:_TURNS_QUOTED]:
        yield from map(quotation, sentences_in(turn.words.text or masked(turn.typed)))
    for turn in turns[:_TURNS_QUOTED]:
        yield quotation(plain(turn.words.text or masked(turn.typed)))


def _keyword_shares(turns: list[Turn]) -> dict[str, float]:
    """For each keyword, the share of requests and replies that use it. Busy turns count more."""
    shares: dict[str, float] = defaultdict(float)
    total = sum((1 + turn.work) ** 0.5 for turn in turns)
    for turn in turns:
        share = (1 + turn.work) ** 0.5 / total
        for word in keywords(turn.sample):
            shares[word] += share * _REQUESTS_SHARE
        for word in _reply_keywords(turn):
            shares[word] += share * _REPLIES_SHARE
    return shares


def _reply_keywords(turn: Turn) -> set[str]:
    return keywords(" ".join(each[:SAMPLE_LENGTH] for each in turn.replies[:1] + turn.replies[-1:]))


def _requests(turns: list[Turn]) -> dict[Turn, list[Turn]]:
    """Each request, with itself and the turns such as "yes, go ahead" that follow it."""
    requests: dict[Turn, list[Turn]] = {}
    request = None
    for turn in turns:
        if request is None or _has_own_subject(turn) or _is_small_talk(request):
            request = turn
        requests.setdefault(request, []).append(turn)
    return requests


def _turn_weights(requests: dict[Turn, list[Turn]], latest: bool) -> dict[Turn, float]:
    work = {request: 1 + sum(turn.work for turn in turns) for request, turns in requests.items()}
    if latest:
        last = [*work][-2:]
        if len(last) == 2 and _comments_on(*last):
            return {last[0]: _COMMENTED_ON, last[1]: 1}
        return dict.fromkeys(last[-1:], 1)
    return {
        turn: work[turn] ** _WORK_EXPONENT * place**_PLACE_EXPONENT
        for place, turn in enumerate(work, 1)
    }


def _has_own_subject(turn: Turn) -> bool:
    count = len(keywords(turn.sample))
    return count >= _KEYWORDS_OF_A_NEW_REQUEST or (count > 0 and is_request(turn.sample))


def _comments_on(request: Turn, later: Turn) -> bool:
    """Whether `later` stays on the subject of `request`, and asks for nothing new."""
    shared = keywords(request.sample) & (keywords(later.sample) | _reply_keywords(later))
    return len(shared) > 1 and not is_request(later.sample)


def _is_small_talk(turn: Turn) -> bool:
    return turn.work <= 1 and not keywords(turn.sample)


def _candidates(turns: list[Turn]) -> list[tuple[str, float]]:
    """A request's sentences with their weights, or failing those an error and the assistant's."""
    text, _, heading = turns[0].words
    own = [(quotation(plain(heading)), _HEADING)]
    # Without a blank line after it, a heading may be a comment in a pasted script.
    if not keywords(heading) or f"{heading}\n\n" not in text:
        own += _quotations(text, _SENTENCES_QUOTED)
    if is_saved_prompt(text):
        own = [(quoted, weight * _SAVED_PROMPT) for quoted, weight in own]
    elif any(keywords(quoted) for quoted, _ in own) or (is_greeting(text) and turns[0].work <= 1):
        return own
    others = [(quotation(error), _REPORT) for error in errors_in(text)[:1]]
    for turn in sorted(turns, key=lambda turn: turn.work, reverse=True)[:_REPLIES_QUOTED]:
        for reply in turn.replies[-1:] + turn.replies[:-1][:1]:
            for quoted, weight in _quotations(masked(reply), 3):
                others.append((quoted, weight * (_REPORT if reports_work(quoted) else 1)))
    return own + [(quoted, weight * _NOT_THE_USERS) for quoted, weight in others]


def _quotations(text: str, limit: int) -> Iterator[tuple[str, float]]:
    place = 1
    for sentence in islice(sentences_in(text), limit):
        quoted = quotation(sentence)
        weight = _REQUEST if is_request(sentence) else 1
        weight *= _NEW_WORK if asks_for_new_work(quoted) else 1
        weight *= _REMARK if is_remark(sentence) else 1
        weight *= _PASTED if has_pasted_text(quoted) else 1
        yield quoted, weight / place
        if len(keywords(quoted)) > 1 and not is_remark(sentence):
            place += 1
