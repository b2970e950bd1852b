"""Checks that what a model wrote is a title. A bad one is rejected, never shortened."""

import re
from typing import NamedTuple

from title_lsp.errors import Failure
from title_lsp.masking import PLACEHOLDER, mask_strictly
from title_lsp.providers.answer import is_refusal, without_thoughts
from title_lsp.titling.answers.cleaning import clean_title
from title_lsp.titling.answers.scripts import is_written_in
from title_lsp.titling.prompt import EXAMPLE_NAMES, EXAMPLE_TITLES

MAX_WORDS = 12
MAX_CHARACTERS = 100

# Cleaning could not bring anything longer down to a title.
_MAX_RAW_CHARACTERS = 2000
_BARE_ANSWER = re.compile(
    r"""(?x)
      (?:yes|no|ok|okay|sure|done|thanks|thank\ you|hello(?!,\ world)|hi|of\ course|certainly
        |got\ it)(?:[,!]|$)
    | (?:none|null|n/a|unknown|untitled|no\ title|title|string|(?:new\ )?(?:chat|conversation))$
    | here(?:'s|\ is|\ are)\ | i(?:'ll|'ve|\ will|\ can|\ have)\ | let\ me\ | how\ can\ i\ help
    | (?:好的|是的|不是|当然|可以|没问题|收到|谢谢|你好)(?:[，,！!]|$) | (?:无?标题|是|否|好)$
    | [\W\d_]+$ | \{\s*(?:"|$) | \[\s*["{] | </?(?:tool_call|function)
    """
)
_CJK = "\u3040-\u30ff\u3400-\u9fff"


class NoTitle(Failure):
    def __init__(self, fault: str) -> None:
        super().__init__(
            "empty_result",
            f"The model gave no usable title: {fault}. Try again, or type a title.",
            remedy="retry",
        )
        self.fault = fault


class StrayTitle(NoTitle):
    """A well-formed title that the prompt's examples may have caused, so it is retried once."""


class Expectation(NamedTuple):
    """What a title is checked against."""

    excerpt: str
    scripts: set[str]
    """Empty if any script is allowed."""
    key: str | None


def checked_title(raw: str, expected: Expectation) -> str:
    raw = without_thoughts(raw)
    if len(raw) > _MAX_RAW_CHARACTERS:
        raise NoTitle("it is too long")
    title = clean_title(raw)
    if not title:
        raise NoTitle("it is empty")
    if "\n" in title:
        raise NoTitle("it has several lines")
    if is_refusal(title):
        raise NoTitle("it is a refusal")
    if len(title) > MAX_CHARACTERS or len(title.split()) > MAX_WORDS:
        raise NoTitle("it is too long")
    if _BARE_ANSWER.match(_folded(title)):
        raise NoTitle("it is an answer, not a label")
    if PLACEHOLDER in mask_strictly(title) or _contains_key(title, expected.key):
        raise NoTitle("it contains a secret")
    if _echoes_example(title, expected.excerpt):
        raise StrayTitle("it copies an example instead of naming this conversation")
    if expected.scripts and not is_written_in(title, expected.scripts):
        raise StrayTitle(f"it is not written in {' or '.join(sorted(expected.scripts))} script")
    return title


def _contains_key(title: str, key: str | None) -> bool:
    # Shorter ones are the dummies that local servers are given, such as "ollama".
    return key is not None and len(key) >= 12 and key in title


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _echoes_example(title: str, excerpt: str) -> bool:
    if any(name in title.lower() and name not in excerpt.lower() for name in EXAMPLE_NAMES):
        return True
    terms = terms_of(title)
    for example in map(terms_of, EXAMPLE_TITLES):
        shared = terms & example
        is_alike = 2 * len(shared) >= 0.6 * (len(terms) + len(example))
        if is_alike and 2 * len(shared & terms_of(excerpt)) < len(shared):
            return True
    return False


def terms_of(text: str, stem: int = 4) -> set[str]:
    """Pairs of Chinese characters, numbers, and word stems, so that endings may differ."""
    pairs = re.findall(f"(?=([{_CJK}]{{2}}))", text)
    words = re.findall(rf"[^\W\d_{_CJK}]{{3,}}", text.lower())
    return {*pairs, *re.findall(r"\d+", text), *(word[:stem] for word in words)}
