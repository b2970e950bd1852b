"""Tells a title from a prompt. Copilot CLI gives a session with no name its next prompt as one."""

import zlib
from collections.abc import Iterable, Mapping

from title_lsp.agents.parsing.entries import read_title
from title_lsp.session import Title

_CUT = "..."
_MAX_NAME = 500
_SURELY_KEPT = 40


def marks_of(prompt: str) -> list[int]:
    """Checksums of a prompt, whole and cut. The index keeps these, and no unmasked text."""
    words = " ".join(prompt.split())
    return [_checksum(words), _checksum(words[:_SURELY_KEPT] + _CUT)]


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _is_prompt(name: str, marks: Iterable[int]) -> bool:
    return not name.endswith(" ") and marks_of(name)[name.endswith(_CUT)] in marks


def title_in(fields: Mapping[str, str], marks: Iterable[int]) -> Title | None:
    """`marks` are those of each prompt that may have become the name."""
    name, typed = fields.get("name"), fields.get("user_named")
    shown = name or fields.get("summary")
    if not shown or (typed != "true" and _is_prompt(shown, marks)):
        return None
    # Before there was `user_named`, its own title was the `summary`.
    return read_title(shown, "manual" if name and typed != "false" else "auto")


def is_typed(title: Title) -> bool:
    return bool(title.text) and title.source != "auto"


def name_for(title: Title, openings: list[str]) -> str:
    """No title is the first prompt again: left with no name, it would take a later one."""
    if not title.text:
        prompt = openings[0].strip() if openings else ""
        fits = len(prompt) <= _MAX_NAME
        return prompt if fits else prompt[: _MAX_NAME - len(_CUT)] + _CUT
    marks = [mark for prompt in openings for mark in marks_of(prompt)]
    # Copilot CLI trims a prompt, so a space tells our title from a prompt of the same words.
    return title.text + " " * (not is_typed(title) and _is_prompt(title.text, marks))
