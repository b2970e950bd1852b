"""Turns text and queries into the index's words."""

import codecs
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

# Scripts written without spaces. Each character is a word, and a run is searched as a phrase.
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # Ideographic marks
    (0x3040, 0x30FF),  # Kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul, where particles join the word
    (0x20000, 0x3FFFF),  # Han extensions
)
# These two are slow to compile, and ASCII text needs neither, so they are compiled on first use.
_ACCENT = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]"
_MARKED_LETTER = "(?s).[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*"
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
# a-z, 0-9 and all outside ASCII. A negated class compiles many times faster.
WORD = re.compile(r"[^\x00-/:-`{-\x7f]+")
TERM_BREAK = re.compile(r"[\s,;，。、；：！？]+")
HUMP = re.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
SIGNED = re.compile(r"(?<![\w+#])(?:[A-Za-z]{1,12}\+\+(?![+A-Za-z])|[A-Za-z]#(?![#A-Za-z]))")
_SIGN = re.compile(r"[+#](?:(?<=[A-Za-z]#)|(?<=[A-Za-z]\+)\+)")
# Maps each byte to `A`, `a` or a space, so that `camelCase` can be found with a literal pattern.
_SHAPES = bytes(
    ord("A" if chr(code).isupper() else "a" if chr(code).isalnum() else " ") if code < 128 else 97
    for code in range(256)
)
# A pattern that starts with a literal is ten times as fast as `HUMP`, and most text has no hit.
_HUMP_SHAPE = re.compile(rb"A(?:(?<=aA)|(?<=AA)a)[^ ]*+")
# A phrase costs its length times its words' frequency, so a longer one is searched in parts.
_RUN = 16

Phrase = tuple[str, ...]
"""Words that must follow each other."""


class _Folded(dict[int, str]):
    def __missing__(self, code: int) -> str:
        if 0x4E00 <= code <= 0x9FFF:  # Han has thousands of characters, and none has an accent.
            return self.setdefault(code, f" {chr(code)} ")
        bare = re.sub(_ACCENT, "", unicodedata.normalize("NFKD", chr(code)).casefold())
        letters = unicodedata.normalize("NFC", bare).translate(_STROKED)
        self[code] = folded = "".join(map(_spaced, letters))
        return folded


def _spaced(character: str) -> str:
    if unicodedata.category(character)[0] not in "LNM":
        return " "
    return f" {character} " if is_unspaced(character) else character


def is_unspaced(word: str) -> bool:
    return any(low <= ord(word[0]) <= high for low, high in _UNSPACED)


_FOLDED = _Folded()


def _fold_run(run: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(run, UnicodeEncodeError)
    return _fold_letters(run.object[run.start : run.end]), run.end


@lru_cache(maxsize=256)
def _fold_letters(letters: str) -> bytes:
    return unicodedata.normalize("NFKC", letters).translate(_FOLDED).encode()


# `fold` encodes to ASCII with this error handler, which is called for each run of other
# characters. That finds the runs six times as fast as a regular expression.
codecs.register_error(__name__, _fold_run)


def fold(text: str) -> str:
    """Without accents, and with spaces wherever a word ends outside ASCII. Lines are kept."""
    return text if text.isascii() else text.encode("ascii", __name__).decode()


def unfold(text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans of `text` that these spans of `fold(text)` came from."""
    if text.isascii():
        return list(spans)
    letters = re.findall(_MARKED_LETTER, text)
    ends = list(accumulate(map(_folded_length, letters[:-1])))
    starts = [0, *accumulate(map(len, letters))]
    return [
        (starts[bisect_right(ends, a)], starts[bisect_right(ends, b - 1) + 1]) for a, b in spans
    ]


@lru_cache(maxsize=8192)
def _folded_length(letter: str) -> int:
    return len(fold(letter))


def code_words(folded: str) -> str:
    """What the tokenizer would lose: the parts of `camelCase` names, and `C++` and `C#`."""
    words = []
    shape = (data := folded.encode()).translate(_SHAPES)
    places = {shape.rfind(b" ", 0, hump.start()) + 1 for hump in _HUMP_SHAPE.finditer(shape)}
    for start in sorted(places):
        end = shape.find(b" ", start)
        words.append(HUMP.sub(" ", data[start : end if end >= 0 else None].decode()))
    if ("+" in folded or "#" in folded) and _SIGN.search(folded):
        words += map(spell_signs, SIGNED.findall(folded))
    return " \x01 ".join(words)


def spell_signs(name: str) -> str:
    return name.lower().replace("+", "plus").replace("#", "sharp")


def query_phrases(query: str) -> list[Phrase]:
    """What the exact search looks for. The last word of each matches as a prefix."""
    pieces = (tuple(WORD.findall(fold(piece).lower())) for piece in TERM_BREAK.split(query))
    parts = (piece[n : n + _RUN] for piece in pieces for n in range(0, len(piece), _RUN))
    return list(dict.fromkeys(parts))
