"""The rule for a title that a person typed."""

from title_lsp.errors import Failure
from title_lsp.text import safe_line, utf16_length

MAX_UTF16_UNITS = 200


def typed_title(text: str) -> str:
    """The title as typed, less terminal sequences, control characters and outer space."""
    title = safe_line(text)
    if not title:
        raise Failure("invalid_title", "The title is empty. Type a name, or use --auto.")
    if utf16_length(title) > MAX_UTF16_UNITS:
        raise Failure(
            "invalid_title", f"The title is too long. Keep it to {MAX_UTF16_UNITS} characters."
        )
    return title
