"""Finds the sessions that a Copilot CLI has open."""

from contextlib import suppress
from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.processes import is_alive
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.session import SESSION_ID

# A process's start is reckoned from the boot time, which moves when the clock is set.
_CLOCK_SLACK = 60


def open_sessions(home: Path, root: Path) -> set[str]:
    """Its list says where to look, which saves opening every session's folder each second."""
    listed = filter(SESSION_ID.fullmatch, read_json_file(home / "open-sessions-state.json"))
    return {each for each in listed if any(map(_is_held, walk(root / each, ("inuse.*.lock",))))}


def _is_held(lock: Path) -> bool:
    """The list and the locks outlast a killed process, whose pid another may have by now."""
    pid = lock.name.split(".")[1]
    if not pid.isdecimal() or not is_alive(int(pid)):
        return False
    import psutil

    with suppress(psutil.Error, OSError):
        return psutil.Process(int(pid)).create_time() <= lock.stat().st_mtime + _CLOCK_SLACK
    return False
