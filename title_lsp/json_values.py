"""Reads JSON that another program wrote. It may be broken, and any value may have any type."""

import json
from typing import Any

Record = dict[str, Any]


def parse_json(text: object) -> object:
    """The value of JSON in a string or bytes. None for anything else."""
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig", "replace")
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> Record:
    """An object, or the JSON text of one. Empty for anything else."""
    value = value if isinstance(value, dict) else parse_json(value)
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    """A list as it is, and a single value as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: object) -> list[Record]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def text_in(record: Record, key: str) -> str | None:
    value = record.get(key)
    return value if isinstance(value, str) and value else None


def object_in(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def dig(value: object, *path: str | int) -> Any:
    """Follow a path through JSON of any shape. None if the path does not exist."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value
