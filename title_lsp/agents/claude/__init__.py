"""Claude Code."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.claude import records
from title_lsp.agents.claude.titles import SIDECAR, ClaudeTitles, shown_title, sidecar_title
from title_lsp.agents.host.processes import running_ids
from title_lsp.agents.host.retention import days_after
from title_lsp.agents.host.small_files import read_settings
from title_lsp.agents.parsing.entries import version_of
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Source
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary
from title_lsp.system.files import file_stamp
from title_lsp.times import epoch_time

_KNOWN_TO_REGISTER = (2, 1, 358)
_MANAGED_FOLDER = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


def sources(home: Path | None) -> list[Source]:
    return [Claude(home)]


class Claude(Agent):
    name = "claude"
    folder = "projects"
    layout = ("*", "*.jsonl")
    titles = ClaudeTitles()

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.suffix == ".jsonl":
            return super().affected(changed)
        # A sidecar can be written before its new folder is watched, so the folder counts too.
        folder = changed.parent if changed.name == SIDECAR else changed
        return filter(os.path.lexists, super().affected(Path(f"{folder}.jsonl")))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        records.read_entries(transcript, state, stop)

    def sidecar(self, path: Path) -> str | None:
        return sidecar_title(path)

    def finish(self, summary: Summary, notes: Record, sidecar: str | None) -> None:
        summary.title = shown_title(notes, sidecar)
        summary.reports_running = version_of(notes.get("version")) >= _KNOWN_TO_REGISTER

    def running(self) -> set[str]:
        return running_ids(self.home / "sessions")

    def expiry(self, session: Handle, updated_at: str) -> str | None:
        managed = read_settings(Path(_MANAGED_FOLDER, "managed-settings.json"))
        days = (read_settings(self.home / "settings.json") | managed).get("cleanupPeriodDays", 30)
        if not isinstance(days, int | float) or days < 1:
            return None
        # Its clean-up goes by the file's time.
        stamp = file_stamp(session.ref)
        return days_after(epoch_time(stamp.modified / 1e9) if stamp else updated_at, days)

    def files(self, session: Handle) -> list[Path]:
        """The session's own folder holds its name, its subagents and its long tool results."""
        tree = os.walk(session.ref.removesuffix(".jsonl"))
        found = (Path(folder, name) for folder, _, names in tree for name in names)
        return [Path(session.ref), *sorted(path for path in found if not path.is_symlink())]

    def touch(self, session: Handle) -> None:
        for path in self.files(session):
            os.utime(path)
