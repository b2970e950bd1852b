"""The index of sessions and their text: a cache that may be rebuilt at any time."""

from pathlib import Path

SCHEMA_VERSION = 3
"""Raise this when the tables change, or how text is read, masked or folded."""


def index_path(cache: Path) -> Path:
    return cache / f"index-v{SCHEMA_VERSION}.db"
