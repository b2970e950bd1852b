"""Finds the title in a model's reply, wherever the model put it."""

import re

from title_lsp.providers.http.exchange import Reply, dig
from title_lsp.providers.http.faults import parse_json

_TAG = "(?:think|thinking|thought|reasoning)>"
_THOUGHT = re.compile(f"(?is)<{_TAG}(?:(?!<{_TAG}).)*?</{_TAG}")
# Some chat templates open the block themselves, and the token limit can leave it open.
# A tag within a sentence is a subject: "Strip </think> from replies".
_HALF_A_THOUGHT = re.compile(rf"(?is)\A(?:.*</{_TAG}(?!(?-i: [a-z]))|\s*+<{_TAG}.*)")
_TITLE_FIELD = re.compile(r'"title"\s{0,20}:\s{0,20}("(?:[^"\\]|\\.){0,2000}+")', re.IGNORECASE)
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
    """The model replied, with nothing to take a title from. The argument says how."""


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


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text[:200].lower().replace("’", "'")))


def answer_in(text: str) -> str:
    """For a model that gives only text: the title in its JSON, or else the text itself."""
    title = structured_title(Reply(text=text))
    return text if title is None else title
