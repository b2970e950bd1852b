"""Chooses the turns that a session is named for."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee

from title_lsp.titling.builtin.topic import NEW_TOPIC, opens_topic
from title_lsp.titling.routine import is_complaint, only_looks
from title_lsp.titling.turns import Kind, Turn

LATEST_MESSAGES = 20
_TURNS_READ = 200
_TURNS_COMPARED = 4
# The index's opening, from which a label is made, holds these too.
_OPENING_TURNS = 8
_TURNS_FOLLOWED = 5
_WORDS_IN_PASSING = 4
# These start something. "Add" as often adjusts what is there, unless it says where.
_FRESH_START = re.compile(
    r"""(?ix) \W*+
    (?: (?:ok(?:ay)?|great|good|thanks|please|(?:can|could)\ you|let'?s|i\ (?:want|need)\ to)
        \b\W*+ )*+
    (?: (?:now|next)\b(?!,?\ (?:also|add|use|make|log|cap|limit)\b) | forget | build | implement
      | set\ up | migrate | port | upgrade | refactor | rewrite | design | debug | investigate | fix
      | (?:create|write)\ an?\  | add\ .*\ (?:to|on|in|for)\ (?:the|our|my)\ \w+\ \w | [^\ -~] )"""
)
_ADJUSTMENT = re.compile(
    r"(?i)\W*(?:also|and|but|use|make|rename|change|keep|log|cap|limit|store|handle|only|don't)\b"
)
# Work enough to open a session, but after other work only its end.
_TIDYING = re.compile(
    r"(?i)\b(?:(?:merge|the) conflicts?|debug (?:print|log)\w*|temp(?:orary)? files?)\W*$"
)
_AUTHORING = re.compile(r"(?i)\b(?:write|add|create|generate|update|improve|fix|resolve)\b")


def subject_turns(turns: Iterable[Turn]) -> Iterator[Turn]:
    """From the first specific request on, or from the start if there is none. Read lazily."""
    rest: Iterator[Turn] = islice(turns, _TURNS_READ)
    rest = chain(_linked(list(islice(rest, _OPENING_TURNS))), rest)
    passed = []
    while turn := next(rest, None):
        rest, ahead = tee(rest)
        if _is_subject(turn, _work(ahead)):
            return chain([turn], rest)
        passed.append(turn)
    return iter(passed)


def latest_turns(turns: Iterable[Turn]) -> Iterator[Turn]:
    """From the request that opened the current topic on, within the last messages, less asides.

    Chores and acknowledgements are not counted, so that they cannot push the work out of reach.
    """
    read = _linked(list(deque(turns, _TURNS_READ)))
    recent: list[Turn] = []
    room = LATEST_MESSAGES
    for turn in _work(reversed(read)):
        room -= 1 + len(turn.replies)
        if room < 0:
            break
        recent.insert(0, turn)
    work = [turn for turn in recent if turn.kind is Kind.WORK]
    work = [turn for turn in work if not _TIDYING.search(turn.exchange.said)] or work
    since = recent[recent.index(work[-1]) + 1 :] if work else recent
    questions = [turn for turn in since if turn.kind is Kind.QUESTION]
    if any(_is_taken_up(turn, questions[at + 1 :]) for at, turn in enumerate(questions)):
        work += questions  # They are no asides, if the user stays on them.
    earlier_work = (turn for turn in reversed(read) if turn.kind is Kind.WORK)
    if not (work := work or list(islice(earlier_work, 1)) or recent):
        return subject_turns(read[-LATEST_MESSAGES // 2 :])
    topic = islice(read, read.index(_opener(work)), None)
    return (turn for turn in topic if turn.kind is not Kind.QUESTION or turn in work)


def _linked(turns: list[Turn]) -> list[Turn]:
    for at, turn in enumerate(turns, 1):
        turn.following = turns[at : at + _TURNS_FOLLOWED]
    return turns


def _work(turns: Iterable[Turn]) -> Iterator[Turn]:
    return (turn for turn in turns if turn.kind in (Kind.WORK, Kind.QUESTION))


def _is_subject(turn: Turn, later_work: Iterator[Turn]) -> bool:
    if turn.kind is Kind.CHORE:
        # "Write the unit tests" is the subject, if what follows only adjusts it.
        is_errand = turn.words.command or turn.opens_with_errand
        is_authoring = not is_errand and _AUTHORING.search(turn.exchange.said)
        following = next(later_work, None) if is_authoring else None
        return following is not None and not _starts_afresh(following, [turn])
    if not turn.title or _is_preamble(turn):
        return False
    if turn.kind is Kind.VAGUE:  # "Fix this", when the reply or a paste says what.
        return len(turn.subjects_of_title) >= 2
    if turn.kind is Kind.WORK and (turn.is_task or len(turn.subjects_of_title) >= 2):
        return True
    # A question or a remark was made in passing, if the session goes on without it.
    later = list(islice(later_work, _TURNS_COMPARED))
    if len(later) < 2 or _is_taken_up(turn, later):
        return True
    is_dropped = later[0].kind is Kind.WORK and _starts_afresh(later[0], [turn])
    return not is_dropped and len(turn.subjects_of_title) >= 2


def _is_preamble(turn: Turn) -> bool:
    """A look around at nothing in particular, such as "analyze this repo", before a task."""
    if not only_looks(turn.title) or len(turn.subjects) > _WORDS_IN_PASSING:
        return False
    points_at = turn.exchange.request.pasted or any(map(str.isdigit, turn.subjects))
    if points_at or turn.subjects & turn.subjects_of_title:
        return False
    return any(each.kind is Kind.WORK and each.is_task for each in turn.following)


def _is_taken_up(turn: Turn, later: Sequence[Turn]) -> bool:
    return any(turn.subjects & each.subjects for each in later[:_TURNS_COMPARED])


def _brings_news(turn: Turn, earlier: Sequence[Turn]) -> bool:
    return opens_topic(turn.exchange, [each.exchange for each in earlier[-_TURNS_COMPARED:]])


def _starts_afresh(turn: Turn, earlier: Sequence[Turn]) -> bool:
    said = turn.exchange.said
    is_start = _FRESH_START.match(said) or is_complaint(said) or turn.words.headline
    return bool(is_start) and _brings_news(turn, earlier)


def _opener(work: list[Turn]) -> Turn:
    """The last request that does more than add a detail to those before it."""
    start = 0
    details: list[int] = []
    for index, turn in enumerate(work[1:], 1):
        topic = work[start:index]
        if not _brings_news(turn, topic) or not turn.subjects_of_title:
            continue
        later = work[index + 1 :]
        if re.search(NEW_TOPIC, turn.exchange.said):
            start, details = index, []
        elif _is_taken_up(work[start], later) or any(turn.subjects & t.subjects for t in topic):
            continue
        elif _is_taken_up(turn, later) or _starts_afresh(turn, topic):
            start, details = index, []
        else:
            details.append(index)
    # One request in new words is a new topic. Several of them are the details of the old one.
    last = len(work) - 1
    is_adjusting = last - start > 1 and _ADJUSTMENT.match(work[last].exchange.said)
    return work[last if details == [last] and not is_adjusting else start]
