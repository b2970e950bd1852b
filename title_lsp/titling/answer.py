"""Finds the title in a model's reply, wherever the model put it."""

import re

from title_lsp.providers.exchange import Reply, dig
from title_lsp.providers.faults import parse_json

_TAG = "(?:think|thinking|thought|reasoning)>"
_THOUGHT = re.compile(f"(?is)<{_TAG}(?:(?!<{_TAG}).)*?</{_TAG}")
# Some chat templates open the block themselves, and the token limit can leave it open.
# A tag within a sentence is a subject: "Strip </think> from replies".
_HALF_A_THOUGHT = re.compile(rf"(?is)\A(?:.*</{_TAG}(?!(?-i: [a-z]))|\s*+<{_TAG}.*)")
_TITLE_FIELD = re.compile(r'"title"\s{0,20}:\s{0,20}("(?:[^"\\]|\\.){0,2000}+")', re.IGNORECASE)


def without_thoughts(text: str) -> str:
    return _HALF_A_THOUGHT.sub("", _THOUGHT.sub("", text)).strip()


def structured_title(reply: Reply) -> str | None:
    """The `title` of the function call, or else of JSON anywhere in the text."""
    if isinstance(reply.arguments, dict):
        title = dig(reply.arguments, "title")
        return title if isinstance(title, str) else None
    for text in reply.arguments, without_thoughts(reply.text):
        if isinstance(text, str) and (field := _TITLE_FIELD.search(text)):
            title = parse_json(field[1].replace("\n", r"\n"))
            if isinstance(title, str):
                return title
    return None


def visible_text(reply: Reply) -> str:
    arguments = reply.arguments if isinstance(reply.arguments, str) else ""
    return arguments or without_thoughts(reply.text)
