"""Finds the names that say that their value is a secret, such as `password` or `API_KEY`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from title_lsp.masking import words
from title_lsp.masking.spans import PLACEHOLDER, Hits

Kind = Literal["password", "secret", "weak"]
"""A weak name is only a hint, as `cache_key` is. Its value must also look random."""

LETTERS = "\xc0-\u07ff\u1e00-\u1eff"
"""Beyond ASCII: the letters of scripts that put spaces between words."""

_KINDS: dict[str, Kind] = dict.fromkeys(words.SECRET_NAMES, "secret")
_KINDS |= dict.fromkeys(words.PASSWORD_NAMES, "password")
LITERALS = (*words.STEMS, *(name.split("_")[-1] for name in _KINDS if not name.isascii()))
_REST = rf"(?a)[\w{LETTERS}-]{{0,40}}+"
_NOT_A_WORD = "[*#\"'(\u3000-\uffff]"
_JOINED = rf"""(?x) (?: pass(?:word|wd|phrase|wort|ord) | kennwort | wachtwoord | lösenord
  | (?:store|key|require|root|db|user|admin|master|ssh|bind|pg)(?:pass|pwd?|auth)
  | (secret|token|(?:{"|".join(words.KEY_KINDS)})key) ) $"""


class Name(NamedTuple):
    text: str
    kind: Kind
    before: str
    """The end of its line up to the name."""
    end: int

    @property
    def is_ambiguous(self) -> bool:
        return self.text.lower() in words.AMBIGUOUS_NAMES

    @property
    def is_password(self) -> bool:
        return self.kind == "password" and not self.is_ambiguous


def find_names(text: str, lower: str, hits: Hits) -> Iterator[Name]:
    end = 0
    for start, stem in sorted((at, each) for each in LITERALS for at in hits.get(each, ())):
        if start < end or lower.startswith(PLACEHOLDER, start - 1):
            continue
        end = start + len(stem)
        if _length(stem[-1]):
            start -= _length(lower[max(start - 40, 0) : start][::-1])
            end += _length(lower[end : end + 40])
        before = text[max(start - 80, 0) : start].rpartition("\n")[2]
        if kind := kind_of(text[start:end], *before[-20:].lower().split(" ")[-3:]):
            yield Name(text[start:end], kind, before, end)


def _length(text: str) -> int:
    """The length of the name that the text starts with."""
    return len(found[0]) if (found := re.match(_REST, text)) else 0


@lru_cache(4096)
def kind_of(name: str, *before: str) -> Kind | None:
    """`before` is the text in front of the name, split at spaces."""
    parts = re.sub("(?<=[a-z])(?=[A-Z])|-", "_", name).lower().strip("_0123456789").split("_")
    is_compound = len(parts) > 1
    is_variable = is_compound and name.isupper()
    if parts == ["key"] and before and before[-1].endswith(("?", "&")):
        return "secret"
    if not is_compound and before and not before[-1]:
        parts[:0] = [re.split(_NOT_A_WORD, word)[-1] for word in before[:-1]]  # As in "API key".
    while is_compound and len(parts) > 1 and parts[-1] in words.NAME_SUFFIXES:
        parts.pop()
    for length in (3, 2, 1):
        if kind := _KINDS.get("_".join(parts[-length:])):
            return kind
    if joined := re.search(_JOINED, parts[-1]):
        return "secret" if joined[1] else "password"
    if parts[-1] == "key" and len(parts) > 1:
        is_harmless = not is_variable or parts[-2] in words.HARMLESS_KEY_KINDS
        if parts[-2] in words.KEY_KINDS or not is_harmless:
            return "secret"
    if not is_compound or parts[-1] in ("id", "name", "type"):
        return None
    is_harmless = not is_variable or any(part in words.HARMLESS_SUFFIXES for part in parts)
    if not is_harmless and {"password", "secret", "token"}.intersection(parts):
        return "secret"
    return "weak" if {"key", "apikey", "token", "secret", "password"}.intersection(parts) else None
