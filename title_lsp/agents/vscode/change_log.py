"""Replays the log of changes in which VS Code saves a chat, from 1.109 on."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from title_lsp.agents.base.document import decode_json, read_bytes
from title_lsp.agents.source import Busy
from title_lsp.agents.vscode.fields import USED_FIELDS, decoded
from title_lsp.json_values import Record, as_object

_START, _SET, _SPLICE, _DELETE = range(4)


def replay(path: Path) -> Record:
    document: Record | None = None
    for line in BytesIO(read_bytes(path)):
        change = as_object(decode_json(line, USED_FIELDS))
        if change.get("kind") == _START and isinstance(change.get("v"), dict):
            document = change["v"]
        elif document is not None:
            # The path is missing if it is in a field that we skip, or if a line was lost.
            with suppress(LookupError, TypeError, ValueError, AttributeError):
                _apply(change, document)
    if document is None:
        raise Busy(f"{path} is half written, or is not a VS Code chat.")
    return document


def _apply(change: Record, document: Record) -> None:
    *steps, last = change["k"]
    holder: Any = document
    for step in steps:
        holder[step] = decoded(holder[step])
        holder = holder[step]
    if change["kind"] == _SET:
        if isinstance(holder, list) and last == len(holder):
            holder.append(None)
        holder[last] = change.get("v")
    elif change["kind"] == _SPLICE:
        items = holder[last] = holder.get(last) or []
        items[change.get("i", len(items)) :] = change.get("v") or []
    elif change["kind"] == _DELETE:
        holder[last] = None
