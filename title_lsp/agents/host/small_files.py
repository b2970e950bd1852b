"""Reads an agent's settings and other small files, and caches what they say."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from title_lsp.json_values import Record, as_object
from title_lsp.system.files import FileStamp, file_stamp, open_regular
from title_lsp.system.jsonc import parse_jsonc

T = TypeVar("T")


def cached_until_changed(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Calls `read` again only if the file has changed. Callers must not modify the result."""
    cache: dict[Path, tuple[FileStamp | None, T]] = {}

    def cached(path: Path) -> T:
        stamp, known = file_stamp(path), cache.get(path)
        if known is None or known[0] != stamp:
            known = cache[path] = stamp, read(path)
        return known[1]

    return cached


def read_text(path: Path, limit: int = 64 * 1024 * 1024) -> str:
    """Empty if the file is unreadable or too large. Follows links, as dotfiles often are."""
    with (
        suppress(OSError, ValueError),
        open(os.path.realpath(path), "rb", opener=open_regular) as file,
    ):
        if os.fstat(file.fileno()).st_size <= limit:
            return file.read().decode("utf-8-sig", "replace")
    return ""


def read_json_file(path: Path) -> Record:
    """Empty if the file is missing, broken or too large."""
    return as_object(read_text(path, 1024 * 1024))


@cached_until_changed
def read_settings(path: Path) -> Record:
    """A `settings.json`, which may have comments."""
    try:
        return as_object(parse_jsonc(read_text(path)))
    except (ValueError, RecursionError):
        return {}
