"""Writes the little of a dialog that a model is shown."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from title_lsp.masking import mask_strictly
from title_lsp.session import Message
from title_lsp.titling.turns import Kind, Turn, masked

MAX_CHARACTERS = 1000

_PREFIXES = {"user": "User: ", "assistant": "Assistant: "}
# What the first request leaves for the others, and what each of them may take.
_LATER_REQUESTS_SHARE = 400
_LATER_REQUEST_SHARE = 160
# A reply helps with a request like "fix this". More of it only distracts and slows a small model.
_REPLY_SHARE = 300
_SHORTEST_LINE = 60
_WEIGHT_OF_FIRST_REQUEST = 5
_GAP = " … "
_CODE_BLOCK = re.compile(r"^[ \t]*+```[^\n`]*+\n.*?(?:^[ \t]*+```|\Z)", re.MULTILINE | re.DOTALL)


class Gist(NamedTuple):
    dialog: list[Message]
    """The masked requests that the excerpt draws on. Empty if the user said nothing."""
    excerpt: str


def write_gist(turns: Sequence[Turn], *, newest_first: bool) -> Gist:
    """The first request, then those that carry its work on, then its reply, as there is room."""
    if not turns:
        return Gist([], "")
    first = turns[0]
    work, remarks = _later_requests(turns, newest_first=newest_first)
    # With little in the request to go by, the reply has to say what it was about.
    kept_for_reply = _REPLY_SHARE if first.replies and len(first.subjects) < 3 else 0
    kept_for_work = sum(_cost("user", _asked(turn)[:_LATER_REQUEST_SHARE]) for turn in work[:8])
    room = MAX_CHARACTERS + 1
    opening = _request(first, room - kept_for_reply - min(kept_for_work, _LATER_REQUESTS_SHARE))
    requests = {first: opening}
    room = _add(requests, work, room - _cost(*opening) - kept_for_reply) + kept_for_reply
    reply = []
    if first.replies and room > _SHORTEST_LINE + _cost("assistant", ""):
        limit = min(room, _REPLY_SHARE) - _cost("assistant", "")
        reply = [Message("assistant", _fit(first.reply, limit, tail=limit // 3))]
    _add(requests, remarks, room - sum(_cost(*line) for line in reply))
    shown = [turn for turn in turns if turn in requests]
    lines = [opening, *reply, *(requests[turn] for turn in shown[1:])]
    dialog = [Message("user", mask_strictly(_asked(turn))) for turn in shown]
    return Gist(dialog, "\n".join(_PREFIXES[role] + text for role, text in lines))


def without_code_blocks(text: str) -> str:
    return _CODE_BLOCK.sub("", text)


def _later_requests(turns: Sequence[Turn], *, newest_first: bool) -> tuple[list[Turn], list[Turn]]:
    """Those that ask for work and the other remarks, each with the most telling first."""
    later = [turn for turn in turns[1:] if turn.subjects and turn.kind is not Kind.CHORE]
    uses = Counter(subject for turn in later for subject in turn.subjects)
    uses.update(dict.fromkeys(turns[0].subjects, _WEIGHT_OF_FIRST_REQUEST))

    def weight(turn: Turn) -> float:
        """High for a request in the words that the others use."""
        shared = sum(min(uses[subject] - 1, _WEIGHT_OF_FIRST_REQUEST) for subject in turn.subjects)
        return shared / (len(turn.subjects) + 4)

    ranked = later[::-1] if newest_first else sorted(later, key=weight, reverse=True)
    work = [turn for turn in ranked if turn.kind is Kind.WORK]
    if not later and not turns[0].subjects:
        return list(turns[1:]), []  # Chores are all that the session has.
    return work, [turn for turn in ranked if turn.kind is not Kind.WORK]


def _add(requests: dict[Turn, Message], turns: Sequence[Turn], room: int) -> int:
    """Gives the room that is left."""
    for turn in turns:
        if room < _SHORTEST_LINE:
            break
        if not any(_repeats(turn, other) for other in requests):
            requests[turn] = _request(turn, min(room, _LATER_REQUEST_SHARE))
            room -= _cost(*requests[turn])
    return room


def _repeats(turn: Turn, other: Turn) -> bool:
    shared = turn.subjects & other.subjects
    is_alike = len(shared) >= max(4, 0.7 * len(turn.subjects | other.subjects))
    return is_alike or turn.request == other.request


def _request(turn: Turn, room: int) -> Message:
    limit = room - _cost("user", "")
    # A plan says at its start what it is for, and ends in details.
    return Message("user", _fit(_asked(turn), limit, tail=0 if turn.words.headline else limit // 3))


def _asked(turn: Turn) -> str:
    text, command = turn.words.text, turn.words.command
    return f"/{command} {text}" if command else text or masked(turn.typed)


def _cost(role: str, text: str) -> int:
    """Each line is charged for a line break."""
    return len(_PREFIXES[role]) + len(text) + 1


def _fit(text: str, limit: int, *, tail: int) -> str:
    """Give up code first, then the middle: a request comes before or after what is pasted."""
    line = _one_line(mask_strictly(text))
    if len(line) > limit:
        line = _one_line(mask_strictly(without_code_blocks(text))) or line
    if len(line) <= limit:
        return line
    start, end = line[: limit - tail - len(_GAP)], line[len(line) - tail :]
    return (re.sub(r" \S{0,20}$", "", start) + _GAP + re.sub(r"^\S{0,20} ", "", end)).rstrip()


def _one_line(text: str) -> str:
    return " ".join(text.split())
