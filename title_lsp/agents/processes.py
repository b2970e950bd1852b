"""Tells whether the process behind an agent's registry entry or lock still runs."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.transcript import Record, read_json_file


def is_alive(pid: object, started: object = None) -> bool:
    """`started` tells a reused pid apart: on Linux, `[boot id:]start time in ticks`."""
    if type(pid) is not int or not 0 < pid < 2**31:
        return False
    if sys.platform != "linux":
        import psutil

        return psutil.pid_exists(pid)
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        boot, _, ticks = started.rpartition(":") if isinstance(started, str) else ("", "", "")
        if boot and boot != Path("/proc/sys/kernel/random/boot_id").read_text().strip():
            return False
    except (OSError, ValueError):
        return False
    return state != b"Z" and (not ticks.isdigit() or ticks.encode() == fields[18])


def live_entries(registry: Path) -> Iterator[Record]:
    """The entries whose process runs. They can hold secrets, so never log one."""
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(registry)
    for name in names:
        entry = read_json_file(registry / name) if name.endswith(".json") else {}
        if is_alive(entry.get("pid"), entry.get("procStart")):
            yield entry


def running_ids(registry: Path) -> set[str]:
    ids = (entry.get("sessionId") for entry in live_entries(registry))
    return {session_id for session_id in ids if isinstance(session_id, str)}
