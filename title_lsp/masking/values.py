"""Tells a literal value from code, a reference or an ordinary word."""

import re

from title_lsp.masking.shapes import random_spans
from title_lsp.masking.spans import PLACEHOLDER
from title_lsp.masking.words import CODE_WORDS, ORDINARY

_REFERENCE = r"""(?x)
    \W*$ | [\s,)] | %[(\w]+[%)] | %[sv]$ | \#\{ | \.(?:env\b|[a-z_]+$)
  | \\?\$(?:[({]|env:|[A-Za-z_]+\W*$|[A-Z][A-Z\d_]+\W*$)
  | [<{\[(] (?:[^>}\])]*$|.*[>}\])]\W*$) | [.~]{0,2}/[\w.-]+/ | https?://
"""
_WORD = r"[^\W\d_]+(?:['’/-][^\W\d_]+)*"
_INFLECTED = r"\w{2,10}[^e]ed|\w{4,9}ly|\w{3,9}(?:[ai]ble|[st]ion|ment|[ai]d[ao]s?|ée?s?|iert)"


def is_reference(value: str) -> bool:
    """Whether it stands for a secret that is elsewhere, as `$TOKEN` or `<your key>` does."""
    return value.startswith(PLACEHOLDER[:-1]) or bool(re.match(_REFERENCE, value[:200]))


def is_word(value: str) -> bool:
    """Whether it is spelled as one word of a sentence."""
    is_one_case = value[1:].islower() or value.isupper() or len(value) < 2
    return is_one_case and bool(re.fullmatch(_WORD, value))


def is_ordinary(value: str) -> bool:
    """Whether it is a word that says something about a secret, as in "the password is wrong"."""
    word = value.lower().strip("*_!?")
    if word in ORDINARY or word.removesuffix("s") in ORDINARY or word in CODE_WORDS:
        return True
    if not is_word(word):
        return False
    last = re.split("['’/-]", word)[-1]
    return len(word) < 4 or last in ORDINARY or bool(re.fullmatch(_INFLECTED, last))


def looks_random(value: str, length: int) -> bool:
    """Whether letters and digits mix as they do in a key, and not in a name like `user_2_id`."""
    if len(value) < length or " " in value:
        return False
    return bool(re.search(r"[^\W\d_][!@#$%^&*]?\d|\d[A-Za-z]", value)) or any(random_spans(value))
