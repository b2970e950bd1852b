"""An agent's own `settings.json`, which may have comments."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.system.files import FileStamp, file_stamp
from title_lsp.system.jsonc import parse_jsonc
from title_lsp.times import format_time


class SettingsFile:
    """Read again only when it changes. The cache is replaced in one step, so it needs no lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._cache: tuple[FileStamp | None, object] = (None, None)

    def get(self, *keys: str, default: object = None) -> object:
        stamp, (known, value) = file_stamp(self._path), self._cache
        if stamp != known:
            try:
                value = parse_jsonc(read_config(self._path))
            except (ValueError, RecursionError):
                value = None
            self._cache = stamp, value
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return default if value is None else value


def read_config(path: Path) -> str:
    """Empty if it cannot be read. Such files are often links into a dotfiles folder."""
    with suppress(OSError, RuntimeError), Transcript(path.resolve()) as file:
        return file.read(0, file.size).decode("utf-8-sig", "replace")
    return ""


@lru_cache(maxsize=256)
def days_after(time: str, days: float) -> str | None:
    """None past the year 9999, which is how people turn a clean-up off."""
    with suppress(OverflowError, ValueError):
        return format_time(datetime.fromisoformat(time) + timedelta(days))
    return None
