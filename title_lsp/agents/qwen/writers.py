"""Finds a Qwen Code process that may write to a session.

Such a process keeps its leaf and its title in memory. It would write its old title over ours,
or, with a writer lock, refuse every further prompt.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.host.folders import folder_key
from title_lsp.agents.host.processes import is_alive, live_entries, running_ids
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.session import Handle

_RUNTIME = re.compile(r"(node|nodejs|bun|deno|python[\d.]*|(ba|da|z)?sh)(\.exe)?")
_PROGRAM = re.compile(r"(^|/)qwen(\.\w+)?$|(^|/)qwen[\w.-]*/(\w+/)*(cli|cli-entry|index)\.js$")


class Writers:
    def __init__(self, registry: Path) -> None:
        self._registry = registry
        self._last_seen: dict[str, int] = {}

    def declared(self, session: Handle) -> str | None:
        """A writer that is in the registry, or holds a lock."""
        if session.id in running_ids(self._registry):
            return "Qwen Code has the session open"
        locks = Path(session.ref).parents[3] / "tmp" / "session-writer-locks"
        path = locks / f"{Path(session.ref).stem}.lock"
        if os.path.lexists(path):
            lock = read_json_file(path)
            # A sealed lock outlives its process, and holds a hash of the file's content.
            is_sealed = lock.get("state") == "sealed"
            if is_sealed or "pid" not in lock or is_alive(lock["pid"], named_in=path):
                return f"Qwen Code holds the writer lock {path}"
        return None

    def undeclared(self, session: Handle) -> str | None:
        """A Qwen Code in the session's folder with no registry entry: old, or headless."""
        import psutil

        folder = folder_key(session.cwd)
        registered: set[int] = set()
        for entry in live_entries(self._registry):
            # The launcher that started a registered process is not a second writer.
            with suppress(psutil.Error):
                launchers = psutil.Process(entry["pid"]).parents()
                registered |= {entry["pid"], *(launcher.pid for launcher in launchers)}

        def writes(pid: int) -> bool:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                is_other_qwen = pid not in registered and _is_qwen(process.cmdline())
                return is_other_qwen and folder_key(process.cwd()) == folder
            return False

        # Checking every process is slow, so check the last one that was found first.
        pid = self._last_seen.get(folder)
        if pid is None or not writes(pid):
            pid = next(filter(writes, psutil.pids()), None)
        if pid is None:
            return None
        self._last_seen[folder] = pid
        return f"Qwen Code is running in {session.cwd} (process {pid})"


def _is_qwen(command: list[str]) -> bool:
    words = [word.replace("\\", "/").lower() for word in command if not word.startswith("-")]
    if words and _RUNTIME.fullmatch(words[0].rpartition("/")[2]):
        del words[0]
    return bool(words and _PROGRAM.search(words[0]))
