"""Watches the sources' folders on a thread of its own."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.source import Source

_Watched = dict[tuple[Path, int], list[Source]]
"""Each folder with its inode, and the sources that want it watched."""


class Changed(NamedTuple):
    source: Source
    paths: list[Path]


class Ready(NamedTuple):
    """Watching has begun. These sources need a survey for what changed before that."""

    sources: list[Source]


class Failed(NamedTuple):
    cause: str | None
    """None for a folder that cannot be read, which a survey reports."""


Event = Changed | Ready | Failed


def polling_is_forced() -> bool:
    """This variable is how users tell watchfiles that their folders raise no events."""
    value = os.environ.get("WATCHFILES_FORCE_POLLING", "")
    return value.lower() not in ("", "false", "disable", "disabled")


def misses_appends() -> bool:
    """FSEvents reports a write only when the file is closed, and Codex keeps its file open."""
    return sys.platform == "darwin"


class Watcher:
    def __init__(self, deliver: Callable[[Event], None]) -> None:
        self._deliver = deliver
        self._stops: list[threading.Event] = []
        self._watched: _Watched | None = None

    def follow(self, folders: Iterable[tuple[Path, Source]]) -> None:
        """Start over if a folder has appeared, gone or been replaced since the last call."""
        watched: _Watched = {}
        for folder, source in folders:
            with suppress(OSError):
                watched.setdefault((folder, os.stat(folder).st_ino), []).append(source)
        if watched != self._watched:
            earlier = self._watched or {}
            changed = [(watched | earlier)[folder] for folder in watched.keys() ^ earlier.keys()]
            sources = list(dict.fromkeys(source for each in changed for source in each))
            self._watched = watched
            self._stops.append(stop := threading.Event())
            threading.Thread(target=self._run, args=(watched, sources, stop), daemon=True).start()

    def _run(self, watched: _Watched, new: list[Source], stop: threading.Event) -> None:
        # Some systems report real paths, whatever links the watched path held.
        real = {Path(os.path.realpath(key[0])): key for key in watched}
        try:
            for number, (paths, added) in enumerate(_batches(list(real), stop)):
                if number == 0:
                    # Stop the earlier watches only now, so that no change is missed in between.
                    self._stop_those_before(stop)
                    self._deliver(Ready(new))
                if not paths.isdisjoint(real):
                    # A folder that was deleted and made again may have its old inode, but no watch.
                    self._watched = None
                for root, key in real.items() if paths else ():
                    under = [key[0] / p.relative_to(root) for p in paths if p.is_relative_to(root)]
                    for source in watched[key] if under else ():
                        self._deliver(Changed(source, under))
                if folder := next(filter(os.path.isdir, added), None):
                    _check_room_for_watch(folder)
        except FileNotFoundError:
            self._watched = None
        except (OSError, RuntimeError) as error:
            self._stop_those_before(stop)
            self._deliver(Failed(None if isinstance(error, PermissionError) else str(error)))

    def _stop_those_before(self, own: threading.Event) -> None:
        with suppress(ValueError):
            for stop in self._stops[: self._stops.index(own)]:
                stop.set()
                self._stops.remove(stop)


def _batches(roots: Sequence[Path], stop: threading.Event) -> Iterator[tuple[set[Path], list[str]]]:
    """The paths that changed, and those of them that are new."""
    if not roots:
        yield set(), []
        return

    import watchfiles

    for changes in watchfiles.watch(
        *roots,
        watch_filter=None,
        debounce=100,
        step=100,  # It wakes this often while idle.
        stop_event=stop,
        rust_timeout=400,
        yield_on_timeout=True,
        # On WSL it would poll by default, which is costly and accurate only to a second.
        force_polling=False,
    ):
        added = [path for change, path in changes if change is watchfiles.Change.added]
        yield {Path(path) for _, path in changes}, added


def _check_room_for_watch(folder: str) -> None:
    """Past the system's limit a new folder silently gets no watch, but a new watcher raises."""
    import watchfiles

    with suppress(FileNotFoundError, PermissionError):
        next(
            watchfiles.watch(
                folder,
                step=1,
                rust_timeout=1,
                yield_on_timeout=True,
                force_polling=False,
                recursive=False,
            )
        )
