"""Watches a store that has a folder of sessions inside each of many busy project folders."""

import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from title_lsp.agents.source import Polled, Watch
from title_lsp.files import file_stamp

WATCHED = 16
_AWAITED = 4
_SWEEP_SECONDS = 0.0001


class ActiveFolders:
    """Each watch costs a little every second, so only the folders last written to have one.

    So do the newest projects that have no such folder yet. The rest are looked at in turn.
    """

    def __init__(self, projects: Path, name: str) -> None:
        self._projects, self._name = projects, name
        self._listed: object = None
        self._written: dict[str, int] = {}
        """When each project's sessions last changed. 0 if it has no folder for them."""
        self._unwatched: deque[str] = deque()
        self._folders: list[Path] = []
        self._changes = 0

    def watches(self) -> Sequence[Watch]:
        if (listed := file_stamp(self._projects)) != self._listed:
            self._listed = listed
            self._list_projects()
            self._choose()
        elif self._sweep():
            self._choose()
        return [*self._folders, Polled(self._changes)]

    def _list_projects(self) -> None:
        names: list[str] = []
        with suppress(OSError):
            names = os.listdir(self._projects)
        self._written = {name: self._written.get(name, 0) for name in names}

    def _choose(self) -> None:
        self._changes += 1
        self._written = written = {name: self._last_write(name) for name in self._written}
        active = nlargest(WATCHED, filter(written.get, written), key=written.__getitem__)
        awaited = nlargest(_AWAITED, (n for n in written if not written[n]), key=self._last_use)
        self._folders = [self._projects / name / self._name for name in (*active, *awaited)]
        self._unwatched = deque(written.keys() - {*active, *awaited})

    def _sweep(self) -> bool:
        """Whether one of the next few folders has changed."""
        deadline = time.perf_counter() + _SWEEP_SECONDS
        for _ in range(len(self._unwatched)):
            self._unwatched.rotate()
            if self._last_write(name := self._unwatched[0]) != self._written[name]:
                return True
            if time.perf_counter() > deadline:
                break
        return False

    def _last_write(self, project: str) -> int:
        return _last_write(f"{self._projects}{os.sep}{project}{os.sep}{self._name}")

    def _last_use(self, project: str) -> int:
        stamp = file_stamp(self._projects / project)
        return stamp.modified if stamp else 0


def _last_write(folder: str) -> int:
    newest = 0
    with suppress(OSError), os.scandir(folder) as entries:
        newest = os.stat(folder).st_mtime_ns
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                newest = max(newest, _last_write(entry.path))
            else:
                newest = max(newest, entry.stat(follow_symlinks=False).st_mtime_ns)
    return newest
