"""Estimates which words of an exchange belong in its title."""

import math
import re
from collections import Counter

from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.prose import Prose

_WORD = r"[^\W_\u2e80-\U0010ffff]+"
_ASCII_WORDS = (
    bytes(ord(char.lower() if char.isalnum() else " ") for char in map(chr, range(128))) * 2
)
_HAN_PAIR = r"(?=([\u3400-\u9fff]{2}))"
_OPENING = 150
_REPLY_COUNTED = 1500
_USUAL_TITLE_LENGTH = 5
_CHANCE_OF_FUNCTION_WORD = 0.12


def terms(text: str) -> list[str]:
    """Lower-case words, split at underscores too. Chinese has no spaces, so it counts in pairs."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return re.findall(_WORD, text.lower()) + re.findall(_HAN_PAIR, text)


def stems(text: str) -> list[str]:
    """Crude, but enough for `render`, `renders` and `rendering` to match."""
    return [term.removesuffix("s")[:5] for term in terms(text)]


def _prose(text: str, *, like: str) -> str:
    """Without identifiers, whose parts would outvote the words around them."""
    if like.isascii():
        text = text.encode("ascii", "replace").decode()  # ASCII is far quicker to split.
    return " ".join([word for word in text.split() if "_" not in word or not word.isascii()])


class Salience:
    """A word matters when it comes early, comes often, and both sides use it."""

    def __init__(self, request: Prose, reply: Prose, whole_reply: str) -> None:
        errors = [f"{name or ''} {message}" for name, message in request.errors[:2]]
        asked = " ".join(request.sentences + errors + request.pasted[:1])
        self._asked = set(stems(asked))
        prose = _prose(asked, like=asked)
        self._asked_counts = Counter(stems(prose))
        self._asked_first = set(stems(prose[:_OPENING]))
        self._answered_counts = Counter(stems(_prose(whole_reply[:_REPLY_COUNTED], like=asked)))
        self._restated = set(stems("".join(reply.sentences[:1])))
        self._chances: dict[str, float] = {}

    def expected_overlap(self, title: str) -> float:
        """How much of an ideal title this one should cover without waste, from 0 to 1."""
        found = terms(title)
        return 2 * self.worth(found) / (len(found) + _USUAL_TITLE_LENGTH)

    def worth(self, found: list[str]) -> float:
        """How many of these terms an ideal title should hold."""
        for term in found:
            if term not in self._chances:
                self._chances[term] = self._estimate(term)
        return sum({term.removesuffix("s")[:5]: self._chances[term] for term in found}.values())

    def recurs(self, text: str) -> bool:
        return any(self._asked_counts[s] + self._answered_counts[s] > 1 for s in stems(text))

    def _estimate(self, term: str) -> float:
        if term in lexicon.FUNCTION_WORDS:
            return _CHANCE_OF_FUNCTION_WORD
        root = term.removesuffix("s")[:5]
        # A logistic model of whether a word occurs in a session's reference title.
        log_odds = (
            -2.6
            + 1.6 * (root in self._asked)
            + 0.5 * math.log1p(self._asked_counts.get(root, 0))
            + 0.5 * (root in self._asked_first)
            + 0.8 * math.log1p(self._answered_counts.get(root, 0))
            + 1.1 * (root in self._restated)
            - 0.6 * math.log1p(len(self._asked))
            - 1.1 * (term in lexicon.VAGUE and term not in lexicon.ACTIONS)
            - 0.8 * (len(term) < 3 and term.isascii())
        )
        return 1 / (1 + math.exp(-log_odds))
