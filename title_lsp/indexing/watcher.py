"""Watches the agents' folders on a thread of its own."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.agent import Agent


class Changed(NamedTuple):
    agent: Agent
    paths: list[Path]


class Ready(NamedTuple):
    """Watching has begun, and anything may have changed before it did."""


class Failed(NamedTuple):
    cause: str


Event = Changed | Ready | Failed


class Watcher:
    def __init__(self, agents: Sequence[Agent], deliver: Callable[[Event], None]) -> None:
        self._agents = agents
        self._deliver = deliver
        self._stop = threading.Event()
        self._watched: list[int | None] | None = None

    def follow_roots(self) -> None:
        """Start over if a root has appeared, gone or been replaced since the last call."""
        roots = [_inode(agent.root) for agent in self._agents]
        if roots != self._watched:
            self._watched = roots
            self._stop.set()
            self._stop = threading.Event()
            present = [agent for agent, root in zip(self._agents, roots, strict=True) if root]
            threading.Thread(target=self._run, args=(present, self._stop), daemon=True).start()

    def _run(self, agents: list[Agent], stop: threading.Event) -> None:
        # Some systems report real paths, whatever links the watched path held.
        by_root = {Path(os.path.realpath(agent.root)): agent for agent in agents}
        try:
            for number, paths in enumerate(_batches(list(by_root), stop)):
                if number == 0:
                    self._deliver(Ready())
                if not paths.isdisjoint(by_root):
                    # A root that was deleted and made again may have its old inode, but no watch.
                    self._watched = None
                for root, agent in by_root.items():
                    under = [path.relative_to(root) for path in paths if path.is_relative_to(root)]
                    if under:
                        self._deliver(Changed(agent, [agent.root / path for path in under]))
        except FileNotFoundError:
            self._watched = None
        except (OSError, RuntimeError) as error:
            self._deliver(Failed(str(error)))


def _batches(roots: list[Path], stop: threading.Event) -> Iterator[set[Path]]:
    if not roots:
        yield set()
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
    ):
        yield {Path(path) for _, path in changes}


def _inode(folder: Path) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None
