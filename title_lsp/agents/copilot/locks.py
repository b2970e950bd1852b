"""Finds the sessions that a Copilot CLI has open."""

from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.processes import is_alive, started_before
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.session import SESSION_ID

# A process's start time is computed from the boot time, which changes when the clock is set.
_CLOCK_SLACK = 60


def open_sessions(home: Path, root: Path) -> set[str]:
    """Its list says where to look, which saves opening every session's folder each second."""
    listed = filter(SESSION_ID.fullmatch, read_json_file(home / "open-sessions-state.json"))
    return {each for each in listed if any(map(_is_held, walk(root / each, ("inuse.*.lock",))))}


def _is_held(lock: Path) -> bool:
    """A killed process leaves its lock behind, and its pid may be reused."""
    pid = lock.name.split(".")[1]
    return pid.isdecimal() and is_alive(int(pid)) and started_before(int(pid), lock, _CLOCK_SLACK)
