"""Turns a title into a short name such as `fix-coupon-rounding`."""

import re
import unicodedata

from title_lsp.titling.answers.checks import NoTitle

MAX_WORDS = 4
_FILLER = frozenset(
    {"a", "an", "the", "and", "or", "of", "in", "on", "at", "to", "for", "from", "with", "by"}
    | {"is", "are", "into", "when", "after", "its", "my", "our", "this", "that"}
)


def kebab_name(title: str) -> str:
    words = _words(title)
    if len(words) == 1:
        words = _words(re.sub("(?<=[a-z])(?=[A-Z])", " ", title))
    if len(words) > MAX_WORDS:
        keywords = [word for word in words if word not in _FILLER]
        words = keywords if len(keywords) >= 2 else words
    # Chinese, Japanese and Thai put no space between words.
    if not words or (len(words) == 1 and words[0].isascii()):
        raise NoTitle("a name needs two to four words")
    return "-".join(words[:MAX_WORDS])


def _words(title: str) -> list[str]:
    letters = re.sub("['’]", "", title.lower())
    # `\w` would split a word at each combining mark, which Hindi and Thai use a lot.
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split()
