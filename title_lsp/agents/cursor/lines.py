"""Reads the two forms of Cursor's transcripts."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from title_lsp.agents.base.document import read_bytes
from title_lsp.agents.cursor.dialog import message_entries
from title_lsp.agents.parsing.transcript import parse_records
from title_lsp.json_values import Record, as_object, object_in
from title_lsp.session import Entry

_SPEAKER = re.compile(rb"^(?:\xef\xbb\xbf)?(user|assistant):\r?$", re.MULTILINE)
_ASIDE = re.compile(
    r"^\[(Thinking|Tool call|Tool result)\] ?(.*)((?:\n[ \t].*|\n$)*)", re.MULTILINE
)
_ARGUMENT = re.compile(r"^\s+(\w+)[:=] ?(.*)", re.MULTILINE)


def transcript_entries(path: Path) -> list[Entry]:
    data = read_bytes(path)
    return message_entries(_in_lines(data) if path.suffix == ".jsonl" else _in_text(data))


def _in_lines(data: bytes) -> Iterator[Record]:
    for line in BytesIO(data):
        for record in parse_records(line):
            yield record | object_in(record, "message")


def _in_text(data: bytes) -> Iterator[Record]:
    """The oldest form. What is indented below a tool's or a thought's line belongs to it."""
    _, *turns = _SPEAKER.split(data)
    for speaker, turn in zip(turns[::2], turns[1::2], strict=True):
        role, text = speaker.decode(), turn.decode(errors="replace").replace("\r\n", "\n")
        position = 0
        for aside in _ASIDE.finditer(text) if role == "assistant" else ():
            yield {"role": role, "content": text[position : aside.start()]}
            position = aside.end()
            if aside[1] == "Tool call":
                given = as_object(aside[3]) or dict(_ARGUMENT.findall(aside[3]))
                yield {"content": {"type": "tool_use", "name": aside[2], "input": given}}
        yield {"role": role, "content": text[position:]}
