"""Finds the exchange that a session should be named for."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from title_lsp.masking import mask_strictly
from title_lsp.session import Message
from title_lsp.titling.builtin import chinese
from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.choice import Choice, choose
from title_lsp.titling.builtin.other_languages import COURTESIES
from title_lsp.titling.builtin.prose import Prose, read_reply, read_request
from title_lsp.titling.builtin.salience import stems, terms
from title_lsp.titling.builtin.wording import as_typed, capitalise

_MESSAGES_READ = 40
_EXCHANGES_READ = 12
_REQUESTS_COMPARED = 3
_CHATTER = lexicon.words("doing question ready s m ve")
_SMALL_TALK = lexicon.LEAD_IN | lexicon.FUNCTION_WORDS | COURTESIES | _CHATTER
_NO_SUBJECT = lexicon.VAGUE | lexicon.CHORES | lexicon.TROUBLE | COURTESIES
NEW_TOPIC = (
    r"(?i)unrelated|(?:different|new|another|separate) (?:topic|question|task|thing|issue)"
    r"|switch(?:ing)? (?:gears|topics)|moving on|换个话题|[另换]一?个问题|另一件事"
)
_BACK_REFERENCE = (
    r"(?i)\b(?:it|them|too|again|same|instead|also|still)\b|\b(?:that|this|those|these)\W*$"
    r"|^\W*(?:that|this|no)\b|它|还是|仍然|刚才|也|再"
)


class Exchange:
    """A message of the user's and the first reply to it, read only as far as needed."""

    def __init__(self, typed: str, answer: str, later: Callable[[], list[str]] = list) -> None:
        self._typed, self._answer = typed, answer
        self._later = later

    @cached_property
    def request(self) -> Prose:
        return read_request(self._typed)

    @cached_property
    def reply(self) -> Prose:
        return read_reply(self._answer)

    @cached_property
    def said(self) -> str:
        return " ".join(self.request.sentences + [error.message for error in self.request.errors])

    @cached_property
    def choice(self) -> Choice | None:
        is_all_talk = not (self.request.pasted or self.request.errors)
        # The answer to a greeting is a greeting, however much it looks like a task.
        if is_all_talk and _SMALL_TALK.issuperset(terms(chinese.without_courtesy(self.said))):
            return None
        return choose(self.request, self.reply, self._answer, self._later())

    def completed(self, title: str) -> str:
        """With keywords, unless an error or a ticket names the work already."""
        if not (self.choice and self.choice.subjects) or re.search(r": |\)$|[^ -~]", title):
            return title
        longer = self.choice.subjects.with_keywords(re.sub("^Help (with )?", "", title))
        return capitalise(longer) if ": " in longer and mask_strictly(longer) == longer else title


def guess_title(dialog: Sequence[Message], *, latest: bool = False) -> str | None:
    """Name the first real request or, with `latest`, the current topic.

    None only if the user typed nothing that can be shown.
    """
    exchanges = _exchanges(dialog[-_MESSAGES_READ:] if latest else dialog[:_MESSAGES_READ])
    if latest:
        exchanges = exchanges[-_EXCHANGES_READ:]
        exchanges = exchanges[_start_of_topic(exchanges) :]
    # Taking markup out can join the halves of a secret that masking did not see as one.
    titles = _titles(exchanges[:_EXCHANGES_READ])
    return next((title for title in titles if title and mask_strictly(title) == title), None)


def _exchanges(dialog: Sequence[Message]) -> list[Exchange]:
    exchanges = []
    answer = ""
    for role, text in reversed(dialog):
        if role == "user":
            exchanges.append(Exchange(text, answer))
        answer = text if role == "assistant" else ""
    return exchanges[::-1]


def _titles(exchanges: list[Exchange]) -> Iterator[str]:
    """From the best to the last resort."""
    yield from (each.choice.title for each in exchanges if each.choice and each.choice.is_specific)
    yield from (each.choice.title for each in exchanges if each.choice)
    yield from (as_typed(each.request) for each in exchanges)


def _start_of_topic(exchanges: list[Exchange]) -> int:
    for index in range(len(exchanges) - 1, 0, -1):
        if opens_topic(exchanges[index], exchanges[max(index - _REQUESTS_COMPARED, 0) : index]):
            return index
    return 0


def opens_topic(exchange: Exchange, earlier: list[Exchange]) -> bool:
    """A follow-up leans on what came before: it points back, or brings few words of its own."""
    subjects = subjects_of(exchange.said)
    if not subjects:
        return False
    if not re.search(NEW_TOPIC, exchange.said):
        context = [each.said for each in earlier] + earlier[-1].reply.sentences[:2]
        fresh = subjects - subjects_of(" ".join(context))
        if len(fresh) <= len(subjects) / 2:
            return False
        if len(fresh) <= 2 and re.search(_BACK_REFERENCE, exchange.said):
            return False
    return bool(exchange.choice and exchange.choice.is_task and exchange.choice.is_specific)


def subjects_of(text: str) -> set[str]:
    found = terms(chinese.substance(text))
    return set(stems(" ".join(term for term in found if term not in _NO_SUBJECT and len(term) > 1)))
