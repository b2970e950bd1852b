"""Finds and names the folders in which agents keep their files."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from title_lsp.workspace import fold_path, plain_path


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


@lru_cache(maxsize=256)
def folder_slug(folder: str) -> str:
    """How Qwen Code and Claude Code name a project: other UTF-16 units become dashes."""
    return re.sub("[^a-zA-Z0-9]", lambda c: "--" if ord(c[0]) > 0xFFFF else "-", folder)


def folder_after_move(
    recorded: str | None, project: str, slug: Callable[[str], str] = folder_slug
) -> str | None:
    """The folder that `project` is named after, if the transcript was moved there from another."""
    if not recorded or slug(recorded).lower() == project.lower():
        return recorded
    top = f"{project[0].upper()}:\\" if os.name == "nt" else "/"
    found = next(_folders_named(top, project.lower(), slug), None)
    # A session may also start below its project's folder.
    return found if found and not Path(recorded).is_relative_to(found) else recorded


def _folders_named(folder: str, wanted: str, slug: Callable[[str], str]) -> Iterator[str]:
    with suppress(OSError):
        for path in (os.path.join(folder, name) for name in sorted(os.listdir(folder))):
            # Claude Code names a project in NFC, and Finder creates folders in NFD.
            for name in {slug(path).lower(), slug(unicodedata.normalize("NFC", path)).lower()}:
                if name == wanted and os.path.isdir(path):
                    yield path
                elif wanted.startswith(f"{name}-"):
                    yield from _folders_named(path, wanted, slug)


def existing_folder(recorded: str | None, listed: str | None) -> str | None:
    """`listed` is the folder in the agent's own list, which people edit after a rename."""
    if not listed or listed == recorded or os.path.isdir(recorded or ""):
        return recorded
    return listed if os.path.isdir(listed) else recorded


def folder_key(folder: str) -> str:
    """Equal for every spelling of a folder, such as `c:\\` and `\\\\?\\C:\\` on Windows."""
    return fold_path(os.path.normcase(plain_path(os.path.realpath(folder))))
