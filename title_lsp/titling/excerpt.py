"""Writes the excerpt: the part of a session that a model is shown."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from title_lsp.masking import mask_strictly
from title_lsp.titling.dialog.keywords import keywords
from title_lsp.titling.dialog.sentences import without_link_targets
from title_lsp.titling.dialog.turns import Entries, Turn, masked, turns_of

MAX_CHARACTERS = 1000

# The last 20 messages, where a run of replies counts as one.
_LATEST_TURNS = 10
_REQUESTS, _SHORT_REQUESTS, _REPLIES = 6, 3, 3
_SHORTEST_REQUEST = 25
# A reply explains a request such as "fix this". More of it distracts and slows a small model.
_SHORTEST_REPLY, _LONGEST_REPLY = 170, 300
_USER, _ASSISTANT = "User: ", "Assistant: "
_GAP = " … "
_CODE_BLOCK = re.compile(r"^[ \t]*+```[^\n`]*+\n.*?(?:^[ \t]*+```|\Z)", re.MULTILINE | re.DOTALL)
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)


class Excerpt(NamedTuple):
    text: str
    """Masked. Empty if the user said nothing."""
    requests: list[str]
    """The requests in `text`, masked but not shortened."""


def excerpt_of(entries: Entries, *, latest: bool = False) -> Excerpt:
    """The first request and those that led to the most work, or with `latest` the newest ones."""
    turns = turns_of(entries)[-_LATEST_TURNS if latest else 0 :]
    if not turns:
        return Excerpt("", [])
    chosen = _chosen(turns, latest)
    requests = {turn: _request(turn) for turn in turns if turn in chosen}
    turns = turns[min(map(turns.index, chosen)) :]
    answered = [turn for turn in (chosen if latest else turns) if turn.replies]
    if not latest:
        answered.sort(key=lambda turn: turn.work, reverse=True)
    replies = {turn: _reply(turn) for turn in answered[: 1 if latest else _REPLIES]}

    room = MAX_CHARACTERS - len(requests) * len(f"{_USER}\n") - len(_ASSISTANT)
    reserved = min(len(next(iter(replies.values()), "")), _SHORTEST_REPLY)
    lines = _share(requests, chosen[0], room - reserved)
    answers = _fill(replies, room - sum(map(len, lines.values())))
    shown = (
        speaker + texts[turn]
        for turn in turns
        for speaker, texts in ((_USER, lines), (_ASSISTANT, answers))
        if turn in texts
    )
    return Excerpt("\n".join(shown), list(requests.values()))


def without_code_blocks(text: str) -> str:
    return _CODE_BLOCK.sub("", text)


def _chosen(turns: list[Turn], latest: bool) -> list[Turn]:
    """The turns to show, without repeats. The one that gets the most room comes first."""
    work: Counter[Turn] = Counter()
    short: Counter[Turn] = Counter()
    first_with: dict[str, Turn] = {}
    request = None
    for turn in turns:
        original = first_with.setdefault(turn.words.text, turn)
        # Measured in bytes, as a Chinese character says more than a Latin one.
        if len(turn.words.text.encode()) >= _SHORTEST_REQUEST:
            request = original
        elif keywords(turn.words.text):
            short[original] += turn.work
        if request:  # The work after "yes, go ahead" counts for the request before it.
            work[request] += turn.work
    if latest:
        chosen = [*reversed(work)][:_REQUESTS] + [*reversed(short)][:_SHORT_REQUESTS]
        chosen.sort(key=turns.index, reverse=True)
    else:
        busiest = (turn for turn, _ in work.most_common())
        chosen = [*dict.fromkeys([*islice(work, 1), *busiest])][:_REQUESTS]
        chosen += [turn for turn, _ in short.most_common(_SHORT_REQUESTS)]
    return chosen or list(first_with.values())[:_SHORT_REQUESTS]


def _request(turn: Turn) -> str:
    text, command, _ = turn.words
    if command:
        return f"/{command} {text}".strip()
    # A template that was given no input says little, so it leaves its room to the replies.
    return text or _fit(masked(turn.typed), _SHORTEST_REPLY, tail=0)


def _reply(turn: Turn) -> str:
    text = without_link_targets(masked(turn.replies[-1]))
    return _TABLE_ROW.sub("", text).strip() or text


def _fill(replies: dict[Turn, str], room: int) -> dict[Turn, str]:
    """The first reply, and others while there is room, as when the requests are "go on"."""
    lines: dict[Turn, str] = {}
    for turn, reply in replies.items():
        if reply and room >= min(len(reply), _SHORTEST_REPLY):
            limit = min(room, _LONGEST_REPLY)
            # A first reply may end in its finding. Later ones open with what was done.
            lines[turn] = _fit(reply, limit, tail=limit // 3 if len(replies) == 1 else 0)
            room -= len(f"{_ASSISTANT}{lines[turn]}\n")
    return lines


def _share(requests: dict[Turn, str], lead: Turn, room: int) -> dict[Turn, str]:
    """Equal shares, and a double one for `lead`. What a short request leaves goes to the others."""
    shares = {turn: 2 if turn is lead else 1 for turn in requests}
    lines = {}
    for turn in sorted(requests, key=lambda turn: len(requests[turn]) / shares[turn]):
        limit = room * shares[turn] // sum(shares.values())
        # A plan says at its start what it is for, and ends in details.
        lines[turn] = _fit(requests[turn], limit, tail=0 if turn.words.heading else limit // 4)
        room -= len(lines[turn])
        del shares[turn]
    return lines


def _fit(text: str, limit: int, *, tail: int) -> str:
    """Drops code first and then the middle, as a request comes before or after what is pasted."""
    line = _one_line(text)
    if len(line) > limit:
        line = _one_line(without_code_blocks(text)) or line
    if len(line) <= limit:
        return line
    start, end = line[: limit - tail - len(_GAP)], line[len(line) - tail :]
    return (re.sub(r" \S{0,20}$", "", start) + _GAP + re.sub(r"^\S{0,20} ", "", end)).rstrip()


def _one_line(text: str) -> str:
    # Joining lines can put a value next to its name, so the result is masked again.
    return mask_strictly(" ".join(text.split()))
