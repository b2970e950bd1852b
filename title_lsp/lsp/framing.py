"""Reads LSP's framed JSON messages, within limits on their size and depth."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, NamedTuple, NoReturn

from title_lsp.text import replace_surrogates

SIZE_LIMIT = 32 * 1024 * 1024
DEPTH_LIMIT = 200

_EDGE_BYTES = 4096
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,20})\s*$", re.IGNORECASE)
_SCALAR = rb'(?:-?\d{1,18}|"[^"\\]*")'
_MEMBER = rb'\s*"\w+"\s*:\s*' + _SCALAR + rb"\s*"
_ID = rb'\s*"id"\s*:\s*(' + _SCALAR + rb")\s*"
_ID_FIRST = re.compile(rb"\s*\{(?:" + _MEMBER + rb",)*?" + _ID + rb",")
_ID_LAST = re.compile(rb"," + _ID + rb"(?:," + _MEMBER + rb"){0,2}\}\s*$")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")

RequestId = int | str


class Received(NamedTuple):
    message: Any
    size: int


class Refused(NamedTuple):
    id: RequestId | None
    too_large: bool
    cause: str


def read_frames(stream: BufferedReader) -> Iterator[Received | Refused]:
    while (size := _read_headers(stream)) is not None:
        if size > SIZE_LIMIT:
            yield from _discard(stream, size)
        elif len(body := stream.read(size)) == size:
            yield _parse(body)


def _read_headers(stream: BufferedReader) -> int | None:
    size = None
    while line := stream.readline(_EDGE_BYTES):
        if length := _LENGTH.search(line):
            size = int(length[1])
        elif size is not None and not line.strip():
            return size
    return None


def _discard(stream: BufferedReader, size: int) -> Iterator[Refused]:
    cause = f"The message has {size} bytes, and the limit is 32 MiB. Send less at a time."
    head = tail = b""
    request_id = None
    while size and (piece := stream.read1(min(size, 256 * _EDGE_BYTES))):
        size -= len(piece)
        tail = (tail + piece)[-_EDGE_BYTES:]
        if request_id is None and len(head) < _EDGE_BYTES:
            head += piece
            # Reply as soon as the id is known, as the rest may never arrive.
            if (request_id := _find_id(head, b"")) is not None:
                yield Refused(request_id, True, cause)
    if request_id is None:
        yield Refused(_find_id(b"", tail), True, cause)


def _find_id(head: bytes, tail: bytes) -> RequestId | None:
    """The id of a message that cannot be parsed, if it stands before or after the params."""
    found = _ID_FIRST.match(head[:_EDGE_BYTES]) or _ID_LAST.search(tail[-_EDGE_BYTES:])
    if not found:
        return None
    return found[1][1:-1].decode(errors="replace") if found[1][:1] == b'"' else int(found[1])


def _parse(body: bytes) -> Received | Refused:
    text = body.decode(errors="replace")
    try:
        message = json.loads(text, parse_constant=_refuse_constant)
        if text.count("{") + text.count("[") > DEPTH_LIMIT:
            _check_depth(message)
        if _SURROGATE_ESCAPE.search(text):
            # An editor that cuts a string can leave a lone surrogate, which cannot be encoded.
            message = json.loads(replace_surrogates(json.dumps(message, ensure_ascii=False)))
    except RecursionError:
        cause = f"The message is nested more than {DEPTH_LIMIT} deep. Flatten it."
        return Refused(_find_id(body, body), True, cause)
    except ValueError as error:
        return Refused(_find_id(body, body), False, f"The message is not JSON: {error}")
    return Received(message, len(body))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _check_depth(message: object) -> None:
    level = [message]
    for _ in range(DEPTH_LIMIT):
        level = [
            child
            for value in level
            if isinstance(value, dict | list)
            for child in (value.values() if isinstance(value, dict) else value)
            if isinstance(child, dict | list)
        ]
    if level:
        raise RecursionError
