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
    """A word matters when it comes early, comes often, both sides use it and later turns do."""

    def __init__(self, request: Prose, reply: Prose, whole_reply: str, later: list[str]) -> None:
        errors = [f"{name or ''} {message}" for name, message in request.errors[:2]]
        asked = " ".join(request.sentences + errors + request.pasted[:1])
        self._asked = set(stems(asked))
        prose = _prose(asked, like=asked)
        self._asked_counts = Counter(stems(prose))
        self._asked_first = set(stems(prose[:_OPENING]))
        self._answered_counts = Counter(stems(_prose(whole_reply[:_REPLY_COUNTED], like=asked)))
        self._restated = set(stems("".join(reply.sentences[:1])))
        self._later_counts = Counter(stem for text in set(later) for stem in set(stems(text)))
        self._chances: dict[str, float] = {}

    def expected_overlap(self, title: str) -> float:
        """How much of an ideal title this one should cover without waste, from 0 to 1."""
        found = title.split() if title.isascii() else terms(title)
        worth = sum({word.lower()[:5]: self.chance(word) for word in found}.values())
        return 2 * worth / (len(found) + _USUAL_TITLE_LENGTH)

    def recurs(self, word: str) -> bool:
        asked, answered, later = self._asked_counts, self._answered_counts, self._later_counts
        return all(asked[stem] + answered[stem] + later[stem] > 1 for stem in stems(word))

    def chance(self, word: str) -> float:
        """That an ideal title has the word. A path is worth its best part, not all of them."""
        if word not in self._chances:
            self._chances[word] = max(map(self._estimate, terms(word)), default=0)
        return self._chances[word]

    def _estimate(self, term: str) -> float:
        if term in lexicon.FUNCTION_WORDS:
            return _CHANCE_OF_FUNCTION_WORD
        root = term.removesuffix("s")[:5]
        # A logistic model of whether a word occurs in a session's reference title.
        log_odds = (
            -2.9
            + 1.4 * (root in self._asked)
            + 1.0 * math.log1p(self._asked_counts.get(root, 0))
            + 0.8 * (root in self._asked_first)
            + 0.7 * math.log1p(self._answered_counts.get(root, 0))
            + 1.05 * (root in self._restated)
            + 0.7 * math.log1p(self._later_counts.get(root, 0))
            - 0.62 * math.log1p(len(self._asked))
            - (0.2 if term in lexicon.ACTIONS else 1.3) * (term in lexicon.VAGUE)
            + (0.13 * (min(len(term), 7) - 5) - 1.4 * (len(term) < 3)) * term.isascii()
        )
        return 1 / (1 + math.exp(-log_odds))
