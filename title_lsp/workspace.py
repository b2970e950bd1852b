"""The open folders, with their git worktrees."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.system.files import open_regular
from title_lsp.text import replace_surrogates


def plain_path(path: str) -> str:
    r"""Without the `\\?\` that Rust programs, Codex among them, put before a path on Windows."""
    if os.name != "nt" or not path.startswith("\\\\?\\"):
        return path
    if path[4:8].upper() == "UNC\\":
        return "\\" + path[7:]
    return path[4:] if path[5:6] == ":" else path


def comparable(folder: str) -> str:
    """A form in which one folder lies in another if it starts with it."""
    usual = os.path.normcase(plain_path(os.path.normpath(folder)))
    return replace_surrogates(os.path.join(usual, ""))


def slug(folder: str) -> str:
    return re.sub("[^a-z0-9]+", "-", folder.lower()).strip("-")


class Workspace:
    def __init__(self, folders: Iterable[str] = ()) -> None:
        self.folders = list(folders)

    def prefixes(self) -> tuple[str, ...]:
        """Read afresh, as worktrees come and go."""
        return _prefixes(self.folders)

    def holds(self, cwd: str) -> bool:
        return comparable(cwd).startswith(self.prefixes())

    def titles_unasked(self, cwd: str) -> bool:
        """The home folder is open by accident too often to count as a project."""
        home = _real(Path.home())
        projects = [folder for folder in self.folders if not home.is_relative_to(_real(folder))]
        return comparable(cwd).startswith(_prefixes(projects))


def _real(folder: str | Path) -> Path:
    return Path(plain_path(os.path.realpath(folder)))


def _prefixes(folders: list[str]) -> tuple[str, ...]:
    found = set(folders)
    for real in map(_real, folders):
        found.add(str(real))
        with suppress(OSError, ValueError):
            found.update(map(str, _in_worktrees(real)))
    return tuple(sorted(map(comparable, found)))


def _in_worktrees(folder: Path) -> Iterator[Path]:
    """The same folder in each worktree. Running git would run what a project configures."""
    top = next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)
    if top is None:
        return
    inside, common = folder.relative_to(top), top / ".git"
    if common.is_file():
        own = _follow(common)
        common = _follow(own / "commondir") if (own / "commondir").exists() else own
    if common.name == ".git":
        yield common.parent / inside
    for pointer in common.glob("worktrees/*/gitdir"):
        yield _follow(pointer).parent / inside


def _follow(pointer: Path) -> Path:
    with open(pointer, "rb", opener=open_regular) as file:
        target = os.fsdecode(file.read(4096)).removeprefix("gitdir:").strip()
    return _real(pointer.parent / target)
