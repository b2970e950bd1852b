"""Groups a session's entries into turns, and counts the work that each one led to."""

import string
from collections.abc import Sequence
from functools import cached_property

from title_lsp.handover import origin
from title_lsp.masking import mask_secrets, mask_strictly
from title_lsp.session import Entry, Message
from title_lsp.text import safe_text
from title_lsp.titling.dialog.own_words import OwnWords, own_words

Entries = Sequence[Entry | Message]

# A request comes before or after what is pasted, so the middle of a long message is not read.
_HEAD, _TAIL = 3000, 1000
SAMPLE_LENGTH = 500
_LONGEST_TOKEN = 2000
# Longer than a private key, whose lines are recognised only after its header.
_MARGIN = 8000
_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


class Turn:
    """A user message and what followed it. `typed` and `replies` are not masked."""

    def __init__(self, typed: str, *, is_inherited: bool = False) -> None:
        self.typed = typed
        self.is_inherited = is_inherited
        """Whether `typed` is the title of the session that this one continues."""
        self.replies: list[str] = []
        self.work = 0
        """The number of replies and steps, up to the last reply."""

    @cached_property
    def words(self) -> OwnWords:
        return own_words(masked(self.typed))

    @cached_property
    def sample(self) -> str:
        """The start of the user's own words. Cheaper than `words`, but not safe to show."""
        ends = self.typed[:_HEAD] + self.typed[_HEAD:][-_TAIL:]
        # The index holds masked text, and must give the same label as the transcript.
        return mask_secrets(own_words(safe_text(ends).strip()).text[:SAMPLE_LENGTH])


def turns_of(entries: Entries) -> list[Turn]:
    turns: list[Turn] = []
    asked_at = 0
    for number, entry in enumerate(entries):
        if entry.role == "user" and safe_text(entry.text[:_HEAD]).strip():
            # A continued session opens with a brief of another, whose title stands for it.
            continued = None if turns else origin(entry.text)
            turns.append(
                Turn(continued.title, is_inherited=True) if continued else Turn(entry.text)
            )
            asked_at = number
        elif entry.role == "assistant" and turns and entry.text:
            turns[-1].replies.append(entry.text)
            turns[-1].work = number - asked_at
    return turns


def masked(text: str) -> str:
    """Safe, strictly masked text. Of a long text, only the two ends."""
    if len(text := safe_text(text)) > _HEAD + _TAIL + 2 * _MARGIN:
        # A cut may split a secret so that masking misses it, so text near a cut is dropped.
        head = mask_secrets(text[: _HEAD + _MARGIN])[:-_LONGEST_TOKEN][:_HEAD]
        tail = mask_secrets(text[-_TAIL - _MARGIN :])[_MARGIN:]
    elif len(text := mask_secrets(text)) > _HEAD + _TAIL:
        head, tail = text[:_HEAD], text[-_TAIL:]
    else:
        return mask_strictly(text).strip()
    ends = f"{head.rstrip(_WORD_CHARACTERS)}\n…\n{tail.lstrip(_WORD_CHARACTERS)}"
    return mask_strictly(ends).strip()
