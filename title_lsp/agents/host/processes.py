"""Tells whether the process behind an agent's registry entry or lock still runs."""

import sys
from collections.abc import Iterator
from pathlib import Path

from title_lsp.agents.host.folders import walk
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.json_values import Record

# File times are coarse on some disks.
_SLACK_SECONDS = 2


def is_alive(pid: object, started: object = None, named_in: Path | None = None) -> bool:
    """On Linux, `started` (`[boot id:]start time in ticks`) detects a reused pid.

    On other systems, the time of the file that the pid is `named_in` does.
    """
    if type(pid) is not int or not 0 < pid < 2**31:
        return False
    if sys.platform != "linux":
        return started_before(pid, named_in)
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        boot, _, ticks = started.rpartition(":") if isinstance(started, str) else ("", "", "")
        if boot and boot != Path("/proc/sys/kernel/random/boot_id").read_text().strip():
            return False
    except (OSError, ValueError):
        return False
    return state != b"Z" and (not ticks.isdigit() or ticks.encode() == fields[18])


def started_before(pid: int, file: Path | None, slack: float = _SLACK_SECONDS) -> bool:
    """False if the process is newer than the file that names it, so its pid was reused."""
    import psutil

    try:
        began = psutil.Process(pid).create_time()
        return file is None or began <= file.stat().st_mtime + slack
    except psutil.AccessDenied:
        return True
    except (psutil.Error, OSError):
        return False


def live_entries(registry: Path) -> Iterator[Record]:
    """The entries whose process runs. They can hold secrets, so never log one."""
    for path in walk(registry, ("*.json",)):
        entry = read_json_file(path)
        if is_alive(entry.get("pid"), entry.get("procStart"), path):
            yield entry


def running_ids(registry: Path) -> set[str]:
    ids = (entry.get("sessionId") for entry in live_entries(registry))
    return {session_id for session_id in ids if isinstance(session_id, str)}
