"""Reads a model's reply: finds the JSON answer in it, or quotes an error safely."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from title_lsp.json_values import parse_json
from title_lsp.masking import PLACEHOLDER, mask_secrets
from title_lsp.providers.prompt import Form, Json
from title_lsp.text import safe_text, shorten

_TAG = "(?:think|thinking|thought|reasoning)>"
_THOUGHT = re.compile(f"(?is)<{_TAG}(?:(?!<{_TAG}).)*?</{_TAG}")
# Some chat templates open the block themselves, and the token limit can leave it open.
# A tag within a sentence is kept: "Strip </think> from replies".
_UNPAIRED_THOUGHT = re.compile(rf"(?is)\A(?:.*</{_TAG}(?!(?-i: [a-z]))|\s*+<{_TAG}.*)")
# Not strict: models put raw line breaks in strings.
_DECODER = json.JSONDecoder(strict=False)
_REFUSAL = re.compile(
    r"""(?x)
      (?:sorry|unfortunately|apologies|my\ apologies)(?:,|\ (?:i|but)\b|$) | as\ an\ ai\b
    | i(?:'m|\ am)\ (?:sorry|unable|not\ able|afraid)
    | i\ (?:can't|cannot|can\ not|won't|will\ not|don't|do\ not|apologi[sz]e)\b
    | (?:unable\ to|cannot|can't)\ (?:help|assist|comply|(?:generate|provide|create)\ a\ title)
    | 很?抱歉 | 对不起 | 我(?:无法|不能) | 作为(?:一个)?\ ?(?:ai|人工智能) | 申し訳
    """
)


class NoAnswer(Exception):
    """The model replied, but gave no answer. The argument says why."""


def without_thoughts(text: str) -> str:
    return _UNPAIRED_THOUGHT.sub("", _THOUGHT.sub("", text)).strip()


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text[:200].lower().replace("’", "'")))


def find_answer(text: str, form: Form) -> Json | None:
    """The form's field, from JSON anywhere in the text. The JSON around it may be broken."""
    if name := re.search(rf'(?i)"{form.field}"\s*+:\s*+', text):
        with suppress(ValueError, RecursionError):
            value, _ = _DECODER.raw_decode(text, name.end())
            if form.accepts(value):
                return {form.field: value}
    return None


def read_answer(text: str, form: Form) -> Json:
    """For a reply that is only text. It may also be the field's value alone."""
    text = without_thoughts(text)
    if answer := find_answer(text, form):
        return answer
    if form.accepts(text):
        return {form.field: text}
    if form.accepts(value := parse_json(re.sub(r"\A```\w*|```\Z", "", text))):
        return {form.field: value}
    raise NoAnswer("it is a refusal" if is_refusal(text) else "it is not the JSON asked for")


def quote(text: str, credentials: Iterable[str]) -> str:
    """Another program's message as one short line, with these and other secrets masked."""
    text = safe_text(text)
    for credential in sorted(filter(None, credentials), key=len, reverse=True):
        # A dummy key such as "x" must not be masked inside words.
        edge = r"\b" if len(credential) < 8 and credential.isalnum() else ""
        text = re.sub(edge + re.escape(credential) + edge, PLACEHOLDER, text)
    return shorten(mask_secrets(text[:4000]), 300).rstrip(".")
