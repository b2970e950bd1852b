"""Distinguishes titles from prompts. Copilot CLI names an unnamed session after a prompt."""

import zlib
from collections.abc import Iterable, Mapping

from title_lsp.agents.parsing.entries import read_title
from title_lsp.session import Title

_CUT = "..."
_MAX_NAME = 500


def checksums_of(prompt: str) -> list[int]:
    """Checksums of a prompt and of its first line, so that the index holds no unmasked text."""
    return [_checksum(prompt), _checksum(prompt.strip().partition("\n")[0])]


def _checksum(text: str) -> int:
    return zlib.crc32(" ".join(text.split()).encode(errors="replace"))


def _is_prompt(name: str, checksums: Iterable[int]) -> bool:
    """A prompt may be cut anywhere, and a title never is."""
    return not name.endswith(" ") and (name.endswith(_CUT) or _checksum(name) in checksums)


def title_in(fields: Mapping[str, str], checksums: Iterable[int]) -> Title | None:
    """`checksums` are those of each prompt that may have become the name."""
    name, typed = fields.get("name"), fields.get("user_named")
    # Before there was `user_named`, its own title was the `summary`.
    if name and typed != "false":
        return read_title(name, "manual")
    shown = name or fields.get("summary")
    return None if not shown or _is_prompt(shown, checksums) else read_title(shown, "auto")


def is_typed(title: Title) -> bool:
    return bool(title.text) and title.source != "auto"


def name_for(title: Title, openings: list[str]) -> str:
    """A clear writes the first prompt, since Copilot CLI would otherwise use a later one."""
    if not title.text:
        prompt = openings[0].strip() if openings else ""
        fits = len(prompt) <= _MAX_NAME
        return prompt if fits else prompt[: _MAX_NAME - len(_CUT)] + _CUT
    checksums = [checksum for prompt in openings for checksum in checksums_of(prompt)]
    # Copilot CLI trims a prompt, so a trailing space marks a title that equals one.
    looks_like_prompt = not is_typed(title) and _is_prompt(title.text, checksums)
    return f"{title.text} " if looks_like_prompt else title.text
