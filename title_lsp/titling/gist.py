"""What a session is named from: the text for a model, or the built-in titler's title."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from title_lsp.masking import mask_strictly
from title_lsp.session import Message
from title_lsp.text import shorten
from title_lsp.titling.builtin import guess_title
from title_lsp.titling.excerpt import Gist, write_gist
from title_lsp.titling.subject import latest_turns, subject_turns
from title_lsp.titling.turns import Turn, masked, turns_of

__all__ = ["Gist", "builtin_title", "gist_of", "label_of"]

_LONGEST_LABEL = 60
_TURNS_TRIED = 12


def gist_of(messages: Iterable[Message], *, latest: bool) -> Gist:
    """With `latest`, of the work that the session has moved on to, else of its subject."""
    return write_gist(list(_turns(messages, latest=latest)), newest_first=latest)


def builtin_title(messages: Iterable[Message], *, latest: bool) -> str | None:
    """None only if the user typed nothing that can be shown."""
    dialog: list[Message] = []
    for turn in islice(_turns(messages, latest=latest), _TURNS_TRIED):
        if turn.title and mask_strictly(turn.title) == turn.title:
            return turn.exchange.completed(turn.title)
        dialog += Message("user", turn.request), Message("assistant", turn.reply)
    return guess_title(dialog)


def label_of(opening: Sequence[Message]) -> str:
    """What the row of an untitled session shows: the title that title-all would give it."""
    if title := builtin_title(opening, latest=False):
        return title
    prompt = next((masked(turn.typed) for turn in turns_of(opening)), "")
    return shorten(mask_strictly(prompt), _LONGEST_LABEL) or "Untitled session"


def _turns(messages: Iterable[Message], *, latest: bool) -> Iterator[Turn]:
    return (latest_turns if latest else subject_turns)(turns_of(messages))
