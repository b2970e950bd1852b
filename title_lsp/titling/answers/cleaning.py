"""Removes markdown, quotes and tags from a model's title, but not from identifiers in it."""

import re

from title_lsp.providers.answer import without_thoughts
from title_lsp.text import safe_text

_QUOTES = dict(zip("\"'“‘«„「『《", "\"'”’»“」』》", strict=True))
_DECORATION = [
    (re.compile(pattern, re.IGNORECASE), kept)
    for pattern, kept in (
        (r"\A```(?:[\w-]*\n)?|```\Z", ""),
        (r"\A(?:#{1,6} |[-*•>] |(?:title|标题) ?[:：])", ""),
        (r"\A(?:【[^【】]*】|〖[^〖〗]*〗|〔[^〔〕]*〕)|【[^【】]*】\Z", ""),
        # Not `[PROJ-12]`, `[slug].tsx` or `[secret]`.
        (r"\A\[(?!secret\])[^\W\d_]+\](?= )", ""),
        (r"`([^`]+)`", r"\1"),
        # Not `**kwargs` or `**/*.py`.
        (r"(?<![\w*])\*\*([^*/]+)\*\*(?![\w*/])", r"\1"),
        (r"\A\*([^*]+)\*\Z", r"\1"),
        (r"\A_([^_]+ [^_]+)_\Z", r"\1"),
        (r"(?<!\w)\[([^\[\]]+)\]\(https?://[^()\s]*\)", r"\1"),
    )
]
_CLOSING_PUNCTUATION = ".,;:!?…。，；：！？、．؟।"
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\U000e0000-\U000e007f]")


def clean_title(text: str) -> str:
    """Line breaks inside the text stay, so that the checks can reject it."""
    text = _INVISIBLE.sub("", safe_text(text))
    while (cleaner := _clean_once(text)) != text:
        text = cleaner
    return text


def _clean_once(text: str) -> str:
    text = re.sub(r"[^\S\n]+", " ", without_thoughts(text))
    for pattern, kept in _DECORATION:
        text = pattern.sub(kept, text).strip()
    return _unquoted(text).rstrip(_CLOSING_PUNCTUATION + " \n")


def _unquoted(text: str) -> str:
    if len(text) < 2 or _QUOTES.get(text[0]) != text[-1]:
        return text
    inner = text[1:-1]
    # In `"Save" button ignores "Enter"` the first quote closes early.
    first_quote = re.search(rf"(?<![A-Za-z]){text[0]}(?=\w)|({text[-1]})(?![a-z])", inner)
    return text if first_quote and first_quote[1] else inner
