"""Watches a store that has a folder of sessions inside each of many busy project folders."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from title_lsp.agents.source import Polled, Watch

WATCHED = 8
_AWAITED = 2
_CALLS_PER_TURN = 4
_GLANCES = 24
_SEARCHES = 2
_IN_USE = 4


class ActiveFolders:
    """Each watch costs a little every second, so only the folders last written to have one.

    So do the newest projects that have no such folder yet. The rest take turns: some get a
    glance at their folders' times, and a few are looked through. A project whose times have
    moved is in use, and is looked through more often.
    """

    def __init__(self, projects: Path, name: str) -> None:
        self._projects, self._name = str(projects), name
        self._listed: int | None = None
        self._written: dict[str, int] = {}
        """When each project's sessions last changed. 0 if it has no folder for them."""
        self._glanced: dict[str, tuple[int, int]] = {}
        self._to_glance: deque[str] = deque()
        self._to_search: deque[str] = deque()
        self._in_use: deque[str] = deque(maxlen=_IN_USE)
        self._watches: list[Watch] = []
        self._choices = self._calls = 0

    def watches(self) -> Sequence[Watch]:
        listed = _modified(self._projects)
        self._calls += 1
        has_turn = self._calls % _CALLS_PER_TURN == 0
        if listed != self._listed or (has_turn and self._unwatched_changed()):
            self._listed = listed
            self._choose()
        return self._watches

    def _choose(self) -> None:
        projects: list[str] = []
        with suppress(OSError):
            projects = [os.path.join(self._projects, name) for name in os.listdir(self._projects)]
        self._glanced = glanced = {project: self._glance(project) for project in projects}
        self._written = written = {project: self._search(project) for project in projects}
        active = nlargest(WATCHED, filter(written.get, projects), key=written.__getitem__)
        awaited = nlargest(
            _AWAITED, (p for p in projects if not written[p]), key=glanced.__getitem__
        )
        unwatched = written.keys() - {*active, *awaited}
        self._to_glance, self._to_search = deque(unwatched), deque(filter(written.get, unwatched))
        self._in_use = deque(filter(unwatched.__contains__, self._in_use), _IN_USE)
        self._choices += 1
        self._watches = [*(Path(p, self._name) for p in active + awaited), Polled(self._choices)]

    def _unwatched_changed(self) -> bool:
        for project in _next_of(self._to_glance, _GLANCES):
            before, self._glanced[project] = self._glanced[project], self._glance(project)
            if before[1] != self._glanced[project][1]:
                return True
            if before != self._glanced[project] and project not in self._in_use:
                self._in_use.append(project)
        searched = [*_next_of(self._in_use, _SEARCHES), *_next_of(self._to_search, _SEARCHES)]
        return any(self._search(project) != self._written[project] for project in searched)

    def _glance(self, project: str) -> tuple[int, int]:
        return _modified(project), _modified(f"{project}{os.sep}{self._name}")

    def _search(self, project: str) -> int:
        return _last_write(f"{project}{os.sep}{self._name}")


def _next_of(turns: deque[str], count: int) -> Iterator[str]:
    for _ in range(min(count, len(turns))):
        turns.rotate()
        yield turns[0]


def _modified(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def _last_write(folder: str) -> int:
    newest = _modified(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            look = _last_write if entry.is_dir(follow_symlinks=False) else _modified
            newest = max(newest, look(entry.path))
    return newest
