"""Picks the little of a dialog that a model is shown."""

import re
from collections import deque
from collections.abc import Iterable, Sequence

from title_lsp.masking import mask_strictly
from title_lsp.session import Message
from title_lsp.text import safe_text

MAX_MESSAGES = 20
MAX_CHARACTERS = 1000

_PREFIXES = {"user": "User: ", "assistant": "Assistant: "}
# A reply helps with a request like "fix this". More of it only distracts and slows a small model.
_REPLY_SHARE = 300
# Earlier requests explain a last one like "go ahead", but must not drown a new topic.
_EARLIER_REQUESTS_SHARE = 350
_SHORTEST_LINE = 60
_GAP = " … "
# Of a run of assistant messages, the first restate the task and the last sums it up.
_KEPT_OF_A_RUN = 3
_END_OF_HUGE_MESSAGE = 16_000
# More than the longest secret, a private key.
_MARGIN = 8_000
_CODE_BLOCK = re.compile(r"^[ \t]*+```[^\n`]*+\n.*?(?:^[ \t]*+```|\Z)", re.MULTILINE | re.DOTALL)


def recent_dialog(messages: Iterable[Message]) -> list[Message]:
    """The last messages, starting on one of the user's. Empty if the user said nothing."""
    recent: deque[Message] = deque(maxlen=MAX_MESSAGES)
    run = 0
    for role, text in messages:
        if not text or text.isspace():
            continue
        run = run + 1 if role == "assistant" else 0
        if run > _KEPT_OF_A_RUN:
            recent.pop()
        recent.append(Message(role, _without_middle(text)))
    while recent and recent[0].role != "user":
        recent.popleft()
    return list(recent)


def masked_dialog(messages: Iterable[Message]) -> list[Message]:
    """The recent dialog, safe and with no secret, so that it may be cut anywhere."""
    return recent_dialog(Message(role, _masked(text)) for role, text in recent_dialog(messages))


def write_excerpt(dialog: Sequence[Message]) -> str:
    """Fit a masked dialog into the limit. The newest goes first, and the user before replies."""
    whole = [_PREFIXES[role] + _one_line(text) for role, text in dialog]
    if sum(map(len, whole)) + len(whole) - 1 <= MAX_CHARACTERS:
        return "\n".join(whole)
    newest_first = range(len(dialog) - 1, -1, -1)
    requests = [index for index in newest_first if dialog[index].role == "user"]
    replies = [index for index in newest_first if dialog[index].role == "assistant"]
    reply = _fill(dialog, replies[:1], _REPLY_SHARE)
    lines = _fill(dialog, requests[:1], _room(reply))
    lines |= _fill(dialog, requests[1:], min(_room(lines | reply), _EARLIER_REQUESTS_SHARE))
    if reply and min(reply) > min(lines):
        lines |= reply
    return "\n".join(lines[index] for index in sorted(lines))


def without_code_blocks(text: str) -> str:
    return _CODE_BLOCK.sub("", text)


def _masked(text: str) -> str:
    return mask_strictly(safe_text(text))


def _without_middle(text: str) -> str:
    """A cut may split a secret so that masking misses it, so what lies near one is dropped."""
    window = _END_OF_HUGE_MESSAGE + _MARGIN
    if len(text) <= 2 * window:
        return text
    return f"{_masked(text[:window])[:-_MARGIN]}\n…\n{_masked(text[-window:])[_MARGIN:]}"


def _room(lines: dict[int, str]) -> int:
    return MAX_CHARACTERS + 1 - sum(len(line) + 1 for line in lines.values())


def _fill(dialog: Sequence[Message], indexes: list[int], room: int) -> dict[int, str]:
    """Lines for as many of these messages as fit. Each is charged for a line break."""
    lines = {}
    for index in indexes:
        role, text = dialog[index]
        space = room - len(_PREFIXES[role]) - 1
        if space < _SHORTEST_LINE and len(text) > space:
            break
        lines[index] = _PREFIXES[role] + _fit(text, space)
        room -= len(lines[index]) + 1
    return lines


def _fit(text: str, limit: int) -> str:
    """Give up code first, then the middle: a request comes before or after what is pasted."""
    line = _one_line(text)
    if len(line) > limit:
        line = _one_line(without_code_blocks(text)) or line
    if len(line) <= limit:
        return line
    tail_length = limit // 3
    head, tail = line[: limit - tail_length - len(_GAP)], line[-tail_length:]
    return re.sub(r" \S{0,20}$", "", head) + _GAP + re.sub(r"^\S{0,20} ", "", tail)


def _one_line(text: str) -> str:
    return " ".join(text.split())
