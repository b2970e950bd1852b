"""Reads a dialog as turns, and tells those that ask for work from chores and asides."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property, partial

from title_lsp.masking import mask_each, mask_secrets
from title_lsp.session import Message
from title_lsp.text import safe_text
from title_lsp.titling import routine
from title_lsp.titling.builtin.topic import Exchange
from title_lsp.titling.builtin.wording import as_typed
from title_lsp.titling.own_words import OwnWords, own_words

# Of a run of assistant messages, the first restate the task and the last sums it up.
_KEPT_OF_A_RUN = 3
# Less than the index keeps of a message, so that a label and a title are made from the same text.
_HEAD, _TAIL = 5500, 1500
# More than the longest secret, a private key.
_MARGIN = 8_000
_END_OF_HUGE_MESSAGE = 16_000
_PART_OF_A_WORD = string.ascii_letters + string.digits + string.punctuation

_LONGEST_ASIDE = 240
_SHORT_REQUEST_WORDS = 12
_REPLY_READ = 2000
_START = 300


class Kind(Enum):
    WORK = auto()  # Build a retry queue.
    QUESTION = auto()  # What is a dead letter?
    CHORE = auto()  # Run the tests.
    VAGUE = auto()  # Yes. Fix this.


class Turn:
    """A message of the user's and the replies to it, read only as far as needed."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.replies: list[str] = []
        self.following: Sequence[Turn] = ()
        """The next few turns, whose words show which of this one's matter."""

    @cached_property
    def words(self) -> OwnWords:
        return own_words(masked(self.typed))

    @cached_property
    def request(self) -> str:
        """The part of the user's words that names the work."""
        text, command, headline, lead, _ = self.words
        if routine.steers_the_agent(command, text):
            return ""
        for short in lead, headline:
            if routine.subjects_in(short) or routine.after_errands(short) != short:
                return short
        if command and text.isascii() and len(text.split()) < 2:
            # With at most a number or a name to go on, the command says what was to be done.
            return " ".join([*re.split("[-_]", re.split("[:.]", command)[-1]), text]).strip()
        return text

    @property
    def reply(self) -> str:
        return masked("\n".join(self.replies))

    @cached_property
    def exchange(self) -> Exchange:
        request = self._after_errands or self.request
        # Nothing restates a document better than its own headline.
        replies = "" if request == self.words.headline else self.reply
        if heading := routine.heading_of_ticket(request, replies[:_REPLY_READ]):
            request, replies = f"{heading}\n{request}", ""
        elif len(routine.subjects_in(request[:200])) >= 2:
            # The reply to a template restates the template's steps.
            replies = "" if self.words.is_in_template else replies[:_REPLY_READ]
            replies = routine.without_first_steps(replies)
        return Exchange(request, replies, partial(_said_later, self.replies, self.following))

    @cached_property
    def subjects(self) -> set[str]:
        return routine.subjects_in(self.exchange.said)

    @cached_property
    def title(self) -> str:
        """The built-in titler's, if it is specific, or a short request that it made little of."""
        choice = self.exchange.choice
        title = choice.title if choice and choice.is_specific else ""
        is_short = len(self.exchange.said.split()) <= _SHORT_REQUEST_WORDS
        if is_short and (not self.is_task or len(routine.subjects_in(title)) < 2):
            typed = as_typed(self.exchange.request)
            if len(routine.subjects_in(typed)) > len(routine.subjects_in(title)) + 1:
                return typed
        return title

    @cached_property
    def subjects_of_title(self) -> set[str]:
        return routine.subjects_in(self.title)

    @cached_property
    def kind(self) -> Kind:
        if self.words.command and (not self.request or not self.words.text):
            return Kind.CHORE
        if self.opens_with_errand and not (self._after_errands and self._is_telling):
            return Kind.CHORE
        said = self.exchange.said
        if not self.subjects:
            return Kind.CHORE if routine.names_a_chore(said) else Kind.VAGUE
        is_short = len(self.request) <= _LONGEST_ASIDE
        if is_short and routine.is_question(said) and not routine.is_complaint(said):
            return Kind.QUESTION
        return Kind.WORK if self._is_telling or self.is_task else Kind.VAGUE

    @property
    def is_task(self) -> bool:
        return bool(self.exchange.choice and self.exchange.choice.is_task)

    @property
    def opens_with_errand(self) -> bool:
        return self._after_errands != self.request

    @property
    def _is_telling(self) -> bool:
        return len(self.subjects) >= 2 or any(map(str.isdigit, self.subjects))

    @cached_property
    def _after_errands(self) -> str:
        return routine.after_errands(self.request)


def turns_of(messages: Iterable[Message]) -> Iterator[Turn]:
    """What the assistant says before the user's first message belongs to no turn."""
    turn = None
    for role, text in messages:
        text = safe_text(_without_middle(text)).strip()
        if text and role == "user":
            if turn:
                yield turn
            turn = Turn(text)
        elif text and turn:
            turn.replies[_KEPT_OF_A_RUN - 1 :] = [text]
    if turn:
        yield turn


def masked(text: str) -> str:
    """The two ends of a long text, cut after masking, and between words."""
    text = mask_secrets(text)
    if len(text) <= _HEAD + _TAIL:
        return text
    return f"{text[:_HEAD].rstrip(_PART_OF_A_WORD)}\n…\n{text[-_TAIL:].lstrip(_PART_OF_A_WORD)}"


def _said_later(replies: list[str], following: Sequence[Turn]) -> list[str]:
    """The start of a turn's summing-up, and of each following request and summing-up."""
    texts = replies[1:][-1:]
    texts += [text for turn in following for text in (turn.typed, *turn.replies[-1:])]
    # Masked first as the index's text is, so that a label and a title count the same words.
    return [text[:_START] for text in mask_each([text[: 2 * _START] for text in texts])]


def _without_middle(text: str) -> str:
    """A cut may split a secret so that masking misses it, so what lies near one is dropped."""
    window = _END_OF_HUGE_MESSAGE + _MARGIN
    if len(text) <= 2 * window:
        return text
    head = mask_secrets(safe_text(text[:window]))[:-_MARGIN]
    tail = mask_secrets(safe_text(text[-window:]))[_MARGIN:]
    return masked(f"{head}\n…\n{tail}")
