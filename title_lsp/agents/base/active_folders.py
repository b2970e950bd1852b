"""Watches a store that has a folder of sessions inside each of many busy project folders."""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from heapq import nlargest
from itertools import islice
from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.source import Polled, Watch

WATCHED = 8
_WATCHED_EMPTY = 2
_POLLED_AT_ONCE = 4


class ActiveFolders:
    """Each watch has a cost every second, so only the most recently written folders get one.

    So do the newest projects that have no such folder yet. The others are polled in turn.
    """

    def __init__(self, projects: Path, name: str) -> None:
        self._projects, self._name = projects, name
        self._listed: int | None = None
        self._written: dict[str, int] = {}
        """When each project's sessions last changed. 0 if it has no folder for them."""
        self._unwatched: deque[str] = deque()
        self._watches: list[Watch] = []
        self._choices = 0

    def watches(self) -> Sequence[Watch]:
        listed = _modified(str(self._projects))
        if listed != self._listed or self._unwatched_changed():
            self._listed = listed
            self._choose()
        return self._watches

    def _choose(self) -> None:
        projects = [str(project) for project in walk(self._projects, ("*",))]
        self._written = written = {p: _last_write(os.path.join(p, self._name)) for p in projects}
        active = nlargest(WATCHED, filter(written.get, projects), key=written.__getitem__)
        empty = nlargest(_WATCHED_EMPTY, (p for p in projects if not written[p]), key=_modified)
        self._unwatched = deque(written.keys() - {*active, *empty})
        self._choices += 1
        self._watches = [*(Path(p, self._name) for p in active + empty), Polled(self._choices)]

    def _unwatched_changed(self) -> bool:
        self._unwatched.rotate(_POLLED_AT_ONCE)
        polled = islice(self._unwatched, _POLLED_AT_ONCE)
        return any(_last_write(os.path.join(p, self._name)) != self._written[p] for p in polled)


def _modified(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def _last_write(folder: str) -> int:
    newest = _modified(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            time_of = _last_write if entry.is_dir(follow_symlinks=False) else _modified
            newest = max(newest, time_of(entry.path))
    return newest
