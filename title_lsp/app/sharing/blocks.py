"""Groups a session's entries for display. Exports and the picker share this."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from title_lsp.protocol.results import DialogMessage

SPEAKERS = {"user": "User", "assistant": "Assistant"}
_STEP_SIGNS = {"command": "$", "file": "file:", "error": "error:", "commit": "commit:"}
_FENCED = r"""(?msx) ^\ {0,3} (?P<fence>`{3,}+(?![^\n]*`)|~{3,}+) [\ \t]*+ (?P<language>[^\n]*+) \n
    (?P<code>.*?) (?: ^\ {0,3}(?P=fence)[`~]*+[\ \t]*+$ | \Z )"""


class Piece(NamedTuple):
    text: str
    language: str | None = None
    """None for text, and perhaps empty for fenced code."""


def blocks(entries: Iterable[DialogMessage]) -> Iterator[list[DialogMessage]]:
    """Each message alone, and each run of steps together."""
    for is_message, run in groupby(entries, lambda entry: entry["role"] in SPEAKERS):
        block = list(run)
        yield from ([entry] for entry in block) if is_message else [block]


def step_line(step: DialogMessage) -> str:
    return f"{_STEP_SIGNS[step['role']]} {step['text']}"


def pieces(typed: str) -> Iterator[Piece]:
    """A user's message as literal text and fenced code. Nothing else in it is markup."""
    done = 0
    for found in re.finditer(_FENCED, typed):
        if re.fullmatch(r"[\w+#.-]*\s*", found["language"]):
            if text := typed[done : found.start()].strip("\n"):
                yield Piece(text)
            yield Piece(found["code"].removesuffix("\n"), found["language"].strip())
            done = found.end()
    if text := typed[done:].strip("\n"):
        yield Piece(text)
