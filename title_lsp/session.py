"""The plain values that every layer shares."""

from typing import Literal, NamedTuple

Role = Literal["user", "assistant"]
Source = Literal["auto", "manual"]


class Message(NamedTuple):
    """Visible dialog: what the user typed or the assistant said."""

    role: Role
    text: str


class Title(NamedTuple):
    """A title and its source, which always come from one record."""

    text: str
    source: Source | None


def stored_title(text: object, source: object) -> Title | None:
    """Read a title from the untrusted values of a record. An empty one is no title."""
    if not isinstance(text, str) or not text.strip():
        return None
    return Title(text, "auto" if source == "auto" else "manual" if source == "manual" else None)
