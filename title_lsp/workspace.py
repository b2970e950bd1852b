"""The open folders with their git worktrees, and the repository that a path belongs to.

Git's files are read directly, because running git could run a command that a project configures.
"""

import os
import posixpath
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from title_lsp.system.files import open_regular
from title_lsp.text import replace_surrogates

# Where agents and other tools put worktrees. `repository` is the main folder, or only its name.
_WORKTREE_LAYOUTS = (
    r".*/(?:\.codex|\.cline|\.?vibe-kanban)/worktrees/[^/]+/(?P<repository>[^/]+)",
    r".*/(?:\.(?:cursor|windsurf|superset|t3|grok|kilocode)/worktrees|\.claude-worktrees"
    r"|copilot-worktrees|conductor/workspaces)/(?P<repository>[^/]+)/[^/]+",
    r"(?:/home/[^/]+|(?:\w:)?/Users/[^/]+|/root|/tmp)/\.?worktrees/(?P<repository>[^/]+)/[^/]+",
    r"(?P<repository>.+?)(?:/\.[\w-]+/worktrees|/\.(?:worktrees?|trees|conductor))/[^/]+",
    r"(?P<repository>.*?[^/])(?:\.|-|_+|/)worktrees/[^/]+(?P<ambiguous>)",
)
_MAY_BE_WORKTREE = re.compile("tree|conductor")


class Checkout(NamedTuple):
    """A working tree. Both paths use forward slashes."""

    top: str
    repository: str
    """The main working tree, or only its name if this is a removed worktree that lay elsewhere."""


def plain_path(path: str) -> str:
    r"""Without the `\\?\` that Rust programs, Codex among them, put before a path on Windows."""
    if os.name != "nt" or not path.startswith("\\\\?\\"):
        return path
    if path[4:8].upper() == "UNC\\":
        return "\\" + path[7:]
    return path[4:] if path[5:6] == ":" else path


def fold_path(path: str) -> str:
    """In NFC, and without case where the file system usually ignores it."""
    path = unicodedata.normalize("NFC", replace_surrogates(path))
    return path.lower() if sys.platform in ("darwin", "win32") else path


def fold_case(path: str) -> str:
    """In NFC and without case, on every system. The dotted and dotless I of Turkish are `i`."""
    folded = path.casefold().replace("i\u0307", "i").replace("\u0131", "i")
    return unicodedata.normalize("NFC", folded)


def comparable(folder: str) -> str:
    """A form in which a folder is inside another if it starts with that one."""
    return fold_path(os.path.join(plain_path(os.path.normpath(folder)), ""))


def slug(folder: str) -> str:
    return re.sub("[^a-z0-9]+", "-", folder.lower()).strip("-")


def slashed(path: str) -> str:
    return posixpath.normpath(plain_path(path).replace("\\", "/")) if path else ""


def repository_of(folder: str) -> str:
    """See `Checkout.repository`. Outside a repository, the folder itself."""
    checkout = _checkout_of(_resolved(slashed(folder)))
    return checkout.repository if checkout else slashed(folder)


def main_paths(file: str, cwd: str = "") -> list[str]:
    """A file's path in the main working tree, then as from the repository's name on."""
    path = slashed(file)
    if not re.match("/|[A-Za-z]:/", path):
        path = slashed(posixpath.join(slashed(cwd), path))
    folder, name = posixpath.split(path)
    path = posixpath.join(folder := _resolved(folder), name)
    if not (checkout := _checkout_of(folder)):
        return [path]
    inside = path.removeprefix(checkout.top)
    return [checkout.repository + inside, posixpath.basename(checkout.repository) + inside]


class Workspace:
    def __init__(self, folders: Iterable[str] = ()) -> None:
        self.folders = list(folders)

    def prefixes(self) -> tuple[str, ...]:
        """Not cached, since worktrees come and go."""
        return _prefixes(self.folders)

    def holds(self, cwd: str) -> bool:
        return comparable(cwd).startswith(self.prefixes())

    def titles_unasked(self, cwd: str) -> bool:
        """The home folder is open by accident too often to count as a project."""
        home = _real(Path.home())
        projects = [folder for folder in self.folders if not home.is_relative_to(_real(folder))]
        return comparable(cwd).startswith(_prefixes(projects))


def _is_local(folder: str) -> bool:
    """Paths come from transcripts, and looking at a network share would contact its host."""
    return os.path.isabs(folder) and not folder.startswith("//") and "\0" not in folder


@lru_cache(maxsize=4096)
def _resolved(folder: str) -> str:
    return slashed(os.path.realpath(folder)) if _is_local(folder) else folder


@lru_cache(maxsize=4096)
def _checkout_of(folder: str) -> Checkout | None:
    """By git's files, or by the layout of the path for a worktree that has been removed."""
    found = []
    with suppress(OSError, ValueError):
        if _is_local(folder) and (top := _top(Path(folder))) and top != Path.home():
            main = top
            if (shared := _shared_git_folder(top)) and shared.parent.name != "modules":
                # `cli/.git`, or a bare repository: `cli/.bare` or `cli.git`.
                main = shared.parent if shared.name.startswith(".") else shared
            found.append(Checkout(top.as_posix(), main.as_posix().removesuffix(".git")))
    for layout in _WORKTREE_LAYOUTS if _MAY_BE_WORKTREE.search(folder) else ():
        if match := re.match(layout, folder):
            if not (match.lastgroup == "ambiguous" and _is_local(folder) and os.path.isdir(folder)):
                found.append(Checkout(match[0], match["repository"]))
            break
    return max(found, key=lambda checkout: len(checkout.top), default=None)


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
    """The same folder in each worktree of its repository."""
    if top := _top(folder):
        inside, shared = folder.relative_to(top), _shared_git_folder(top) or top / ".git"
        if shared.name == ".git":
            yield shared.parent / inside
        for pointer in shared.glob("worktrees/*/gitdir"):
            yield _follow(pointer).parent / inside


def _top(folder: Path) -> Path | None:
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


def _shared_git_folder(top: Path) -> Path | None:
    """None for an ordinary main working tree."""
    if not (top / ".git").is_file():
        return None
    own = _follow(top / ".git")
    if (own / "commondir").exists():
        return _follow(own / "commondir")
    # A pruned worktree still points into its repository.
    return own.parents[1] if own.parent.name == "worktrees" else own


def _follow(pointer: Path) -> Path:
    with open(pointer, "rb", opener=open_regular) as file:
        target = os.fsdecode(file.read(4096)).removeprefix("gitdir:").strip()
    return _real(pointer.parent / target)
