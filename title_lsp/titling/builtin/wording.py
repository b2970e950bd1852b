"""Gives a chosen phrase the form of a title."""

import re

from title_lsp.titling.builtin import chinese
from title_lsp.titling.builtin import vocabulary as lexicon
from title_lsp.titling.builtin.phrase import (
    MAX_WORDS,
    MIN_WORDS,
    is_content,
    shorter,
    split_words,
)
from title_lsp.titling.builtin.prose import Prose

LONGEST_TITLE = 80

_ATTACHMENT_MARK = re.compile(r"(?<!\S)@(?![\w.-]+/)")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:'\w+|-[a-z]+(?:ed|ing))?[:,]?|(?:re|non|multi)-[a-z]+")
# Standards and models are written like tickets, and so is a colour of six digits.
_TICKET = re.compile(
    r"(?a)(?<![\w#/-])(?:(?!UTF|SHA|ISO|AES|GPT|RSA|PEP)[A-Z]{2,10}-\d{1,6}|#[1-9]\d{1,4})(?![\w-])"
)
_LOWER_CASE_NAMES = lexicon.words("npm npx pnpm pip pytest kubectl")
_CLOSING_PUNCTUATION = ".,;:!?…。，；：！？、 "


def is_short(title: str) -> bool:
    words = len(title.split())
    units = words if title.isascii() else chinese.count_units(title)
    return units < (MIN_WORDS if units == words else chinese.MIN_UNITS)


def finish(title: str) -> str:
    return _ATTACHMENT_MARK.sub("", title).rstrip(_CLOSING_PUNCTUATION).lstrip()


def capitalise(title: str) -> str:
    """Unless the first word is a name that is written in lower case, such as `useEffect`."""
    first = title.partition(" ")[0]
    is_plain = first.islower() and _PLAIN_WORD.fullmatch(first) and first not in _LOWER_CASE_NAMES
    return title[0].upper() + title[1:] if is_plain else title


def english_title(title: str, context: str) -> str:
    """Sentence case, and three words at least. `context` shows how a word is usually written."""
    words = title.split()
    if sum(word.istitle() for word in words[1:]) >= 2:
        usual = set(re.findall(r"\b[a-z]+\b", context)) | lexicon.VAGUE
        words = [
            word.lower() if word.istitle() and word.lower() in usual else word for word in words
        ]
    if len(words) == MIN_WORDS - 1 and words[0].lower() in lexicon.VERBS:
        is_common_noun = words[1].isalpha() and words[1].islower()
        words = [words[0], "the", words[1]] if is_common_noun else words
    if len(words) < MIN_WORDS:
        words = ["Help", *words] if words[0].lower() in lexicon.VERBS else ["Help", "with", *words]
        words[1] = words[1].lower()
    return capitalise(" ".join(words))


def with_ticket(title: str, typed: str) -> str:
    """Add the ticket that the user named, giving up the title's last phrase if it must."""
    ticket = _TICKET.search(typed)
    if not ticket or ticket[0] in title or len(title) + len(ticket[0]) + 3 > LONGEST_TITLE:
        return title
    words = title.split()
    if len(words) >= MAX_WORDS and not chinese.has_han(title):
        words = max(map(str.split, shorter(title, MAX_WORDS - 1)), key=len, default=[])
    return f"{' '.join(words)} ({ticket[0]})" if len(words) >= MIN_WORDS - 1 else title


def as_typed(request: Prose) -> str:
    """The opening words, for a message that holds no request. Empty if it holds no word."""
    for line in (
        request.sentences + [error.message for error in request.errors] + request.pasted[:1]
    ):
        words = split_words(re.split("[，。！？]|(?<![ -~]),", line)[0])
        shown = words[:MAX_WORDS]
        while len(shown) > 1 and (
            len(" ".join(shown)) > LONGEST_TITLE or (shown != words and not is_content(shown[-1]))
        ):
            shown.pop()
        if shown:
            text = " ".join(shown)
            return finish(capitalise(text)[:LONGEST_TITLE])
    return ""
