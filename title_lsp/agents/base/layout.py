"""Where an agent that has a file for each session keeps those files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar


class Layout:
    layout: ClassVar[tuple[str, ...]]
    """Where transcripts lie under `root`: a glob pattern for each level."""
    root: Path
    """The folder that is scanned and watched."""

    def transcripts(self) -> Iterator[Path]:
        return (path for path in walk(self.root, self.layout) if self.is_transcript(path))

    def is_transcript(self, path: Path) -> bool:
        """Judged by name alone, for a path under `root` that may be gone."""
        below = path.parts[len(self.root.parts) :]
        return len(below) == len(self.layout) and all(map(fnmatchcase, below, self.layout))

    def candidates(self, session_id: str) -> Iterable[Path]:
        """Files that may hold this session, found without reading any."""
        return walk(self.root, (*self.layout[:-1], f"{session_id}.jsonl"))

    def affected(self, changed: Path) -> Iterable[Path]:
        """The transcripts to read again when this file under `root` changes."""
        return [changed] if self.is_transcript(changed) else []

    def may_hold_transcripts(self, path: Path) -> bool:
        below = path.parts[len(self.root.parts) :]
        return len(below) < len(self.layout) and all(map(fnmatchcase, below, self.layout))

    def cwd_hint(self, path: Path) -> str:
        """The session's folder or its slug, guessed without reading, to index a workspace first."""
        return path.parts[len(self.root.parts)]

    def beside(self, path: Path) -> object:
        """What the agent keeps on a session outside its transcript. Asked on every scan."""
        return None

    def outside_stamp(self) -> object:
        """Changes when `beside` does by way of files outside `root`. Polled, so cheap."""
        return None


def agent_home(variable: str, default: str) -> Path:
    """The folder that an agent's location variable names, else its usual one in the home."""
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else Path.home() / default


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
