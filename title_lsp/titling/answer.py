"""Finds the title in a model's reply, wherever the model put it."""

import re

from title_lsp.providers.exchange import Reply, dig
from title_lsp.providers.faults import parse_json

_THOUGHT_END = re.compile(r"</(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_TITLE_FIELD = re.compile(r'"title"\s{0,20}:\s{0,20}("(?:[^"\\]|\\.){0,2000}+")', re.IGNORECASE)


def without_thoughts(text: str) -> str:
    """Some chat templates open the think block themselves, so a reply holds only its end."""
    *thoughts, answer = _THOUGHT_END.split(text)
    if thoughts and not answer.strip():
        answer = thoughts[0] if _THOUGHT_START.search(thoughts[0]) else ""
    return _THOUGHT_START.split(answer, maxsplit=1)[0].strip()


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
