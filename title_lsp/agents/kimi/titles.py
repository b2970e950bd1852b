"""Writes a title into `state.json`. An open session rewrites that file from memory, and takes
no lock, so a title waits until Kimi Code has ended."""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from cachetools.func import ttl_cache

from title_lsp.agents.host.folders import folder_key
from title_lsp.agents.host.processes import live_entries
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.source import Changed, Gone, TitleScan, TitleStore, Unsafe
from title_lsp.json_values import Record
from title_lsp.session import Handle, Title
from title_lsp.system.files import file_stamp, write_atomically

STATE = "state.json"
_TITLE_FIELDS = ("title", "titleKind", "isCustomTitle", "customTitle")
_PROGRAM = re.compile(r"(?:^|[\\/])kimi(?:-code)?(?:[\\/]|\.exe$|$)")


def state_file(log: str | Path) -> Path:
    return Path(log).parents[2] / STATE


def title_in(state: Record) -> Title | None:
    """A title of any other kind is the start of a prompt."""
    kind, is_custom = state.get("titleKind"), state.get("isCustomTitle")
    if is_custom or kind == "custom":
        return read_title(state.get("title"), "manual")
    if kind == "generated":
        return read_title(state.get("title"), "auto")
    return read_title(state.get("customTitle"), "manual") if is_custom is None else None


def mark_changed(session: Handle) -> None:
    """Kimi Code lists sessions from an index, and reads one again if it finds this mark."""
    (marks := Path(session.root, ".index-dirty")).mkdir(mode=0o700, exist_ok=True)
    (marks / f"{session.id}.{time.time_ns() // 10**6}").touch(mode=0o600)


class KimiTitles(TitleStore):
    can_clear = True

    def __init__(self, home: Path) -> None:
        self._servers = home / "server" / "instances"

    def read(self, session: Handle) -> TitleScan:
        return TitleScan(title_in(read_json_file(state_file(session.ref))))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, title.source or "manual")

    def write_blocker(self, session: Handle) -> str | None:
        if any(live_entries(self._servers)):
            return "Kimi Code's server is running, and may have the session open"
        if folder_key(session.cwd) in _folders_in_use():
            return "Kimi Code is running in the session's folder"
        return None

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        def check() -> None:
            if file_stamp(path) != stamp:
                raise Changed

        if not os.path.lexists(session.ref):
            raise Gone
        stamp = file_stamp(path := state_file(session.ref))
        if not (state := read_json_file(path)):
            raise Unsafe(f"the session's {STATE} is missing or damaged")
        if title_in(state) != replacing:
            raise Changed
        state = {key: value for key, value in state.items() if key not in _TITLE_FIELDS}
        state["isCustomTitle"] = is_typed = title is not None and title.source == "manual"
        if title:
            state |= {"title": title.text, "titleKind": "custom" if is_typed else "generated"}
        write_atomically(path, json.dumps(state, separators=(",", ":")).encode(), check=check)
        mark_changed(session)


@ttl_cache(ttl=0.5)
def _folders_in_use() -> set[str]:
    """Kimi Code does not record which sessions are open, but opens only those of its folder."""
    import psutil

    folders = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if any(map(_PROGRAM.search, process.cmdline()[:2])):
                folders.add(folder_key(process.cwd()))
    return folders
