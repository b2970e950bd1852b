"""Finds and names the folders in which agents keep their files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from title_lsp.workspace import plain_path


def agent_home(variable: str, default: str) -> Path:
    """The folder that `variable` names, or else `default` in the user's home."""
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else Path.home() / default


def absolute_folder(setting: object) -> Path | None:
    """None for a relative folder: that lies in each project, and we read nothing there."""
    with suppress(RuntimeError):
        if isinstance(setting, str) and (folder := Path(setting).expanduser()).is_absolute():
            return folder
    return None


def walk(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """The paths under `folder` that match one glob pattern for each level."""
    pattern, deeper = patterns[0], patterns[1:]
    names: list[str] = []
    if not any(wildcard in pattern for wildcard in "*?["):
        names = [pattern] if os.path.lexists(folder / pattern) else []
    else:
        with suppress(OSError):
            names = [name for name in os.listdir(folder) if fnmatchcase(name, pattern)]
    for name in names:
        if deeper:
            yield from walk(folder / name, deeper)
        else:
            yield folder / name


def folder_slug(folder: str) -> str:
    """How Qwen Code and Claude Code name a project: other UTF-16 units become dashes."""
    return re.sub("[^a-zA-Z0-9]", lambda c: "--" if ord(c[0]) > 0xFFFF else "-", folder)


def folder_key(folder: str) -> str:
    """Equal for every spelling of a folder, such as `c:\\` and `\\\\?\\C:\\` on Windows."""
    return os.path.normcase(plain_path(os.path.realpath(folder)))
