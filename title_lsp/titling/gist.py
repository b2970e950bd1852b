"""What a session is named from: the text for a model, or the built-in titler's title."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from title_lsp.session import Message
from title_lsp.text import shorten
from title_lsp.titling.excerpt import masked_dialog, recent_dialog, write_excerpt

_LONGEST_LABEL = 60


class Gist(NamedTuple):
    dialog: list[Message]
    """The masked messages that the excerpt draws on. Empty if the user said nothing."""
    excerpt: str


def gist_of(messages: Iterable[Message], *, latest: bool) -> Gist:
    """With `latest`, of the work that the session has moved on to, else of its subject."""
    dialog = masked_dialog(messages)
    return Gist(dialog, write_excerpt(dialog) if dialog else "")


def builtin_title(messages: Iterable[Message], *, latest: bool) -> str | None:
    from title_lsp.titling.builtin import guess_title

    return guess_title(recent_dialog(messages), latest=True)


def label_of(opening: Sequence[Message]) -> str:
    """What the row of an untitled session shows."""
    from title_lsp.titling.builtin import guess_title

    prompt = next((text for role, text in opening if role == "user"), "")
    return guess_title(opening) or shorten(prompt, _LONGEST_LABEL) or "Untitled session"
