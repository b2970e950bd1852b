"""A session's dialog as the index keeps it: one stream of text, cut into chunks.

An append rewrites only the last chunk, and gives the same chunks as indexing from scratch.
"""

import re
from collections.abc import Iterable

from title_lsp.session import Message, Role

CHUNK_SIZE = 4096
# The dialog is safe text, so it holds neither mark.
_MARKS: dict[Role, str] = {"user": "\n\x01", "assistant": "\n\x02"}
_MESSAGE = re.compile("([\x01\x02])([^\x01\x02]*)")


def encode(messages: Iterable[tuple[Role, str]]) -> str:
    return "".join([_MARKS[role] + text for role, text in messages])


def decode(stream: str) -> list[Message]:
    return [
        Message("user" if mark == "\x01" else "assistant", text.strip())
        for mark, text in _MESSAGE.findall(stream)
    ]


def as_line(piece: str) -> str:
    """A piece of the stream as one line of text."""
    return " ".join(piece.replace("\x01", " ").replace("\x02", " ").split())


def cut(stream: str) -> list[str]:
    chunks = []
    start = 0
    while len(stream) - start > CHUNK_SIZE:
        low, high = start + CHUNK_SIZE // 2, start + CHUNK_SIZE
        breaks = (stream.rfind(mark, low, high) for mark in "\n 。，,")
        end = next((position for position in breaks if position >= 0), high)
        chunks.append(stream[start:end])
        start = end
    return [*chunks, stream[start:]] if stream else []
