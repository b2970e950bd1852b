"""The rule for a title that a person typed."""

import unicodedata

from title_lsp.errors import Failure
from title_lsp.text import safe_line, utf16_length

MAX_UTF16_UNITS = 200
# Unicode classes these as letters or symbols, but they are invisible.
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"


def typed_title(text: str) -> str:
    """The title as typed, without terminal sequences, control characters and outer space."""
    title = safe_line(text)
    if not any(map(_is_visible, title)):
        raise Failure("invalid_title", "The title is empty.", advice="Type a name, or use --auto.")
    if utf16_length(title) > MAX_UTF16_UNITS:
        raise Failure(
            "invalid_title", f"The title is too long. Keep it to {MAX_UTF16_UNITS} characters."
        )
    return title


def _is_visible(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] not in "ZM" and category != "Cf" and character not in _BLANKS
