"""Claude Code."""

import os
from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.claude import records
from title_lsp.agents.claude.retention import expiry
from title_lsp.agents.claude.titles import SIDECAR, ClaudeTitles, shown_title, sidecar_title
from title_lsp.agents.host.folders import folder_after_move
from title_lsp.agents.host.processes import live_entries, running_ids
from title_lsp.agents.parsing.entries import version_of
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Source
from title_lsp.json_values import Record, text_in
from title_lsp.session import Handle, Status, Summary
from title_lsp.system.files import file_stamp
from title_lsp.times import epoch_time

_KNOWN_TO_REGISTER = (2, 1, 358)
_STATUSES: dict[object, Status] = {"busy": "working", "waiting": "waiting", "idle": "idle"}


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
        if not notes.get("relocated"):
            summary.cwd = folder_after_move(summary.cwd, Path(summary.path).parent.name)
        summary.reports_running = version_of(notes.get("version")) >= _KNOWN_TO_REGISTER

    def running(self) -> set[str]:
        return running_ids(self.home / "sessions")

    def status(self) -> dict[str, Status]:
        return {
            session_id: status
            for entry in live_entries(self.home / "sessions")
            if (session_id := text_in(entry, "sessionId"))
            if (status := _STATUSES.get(text_in(entry, "status")))
        }

    def expiry(self, session: Handle, updated_at: str, retention: str = "") -> str | None:
        # Its clean-up goes by the file's time.
        stamp = file_stamp(session.ref)
        modified = epoch_time(stamp.modified / 1e9) if stamp else updated_at
        return expiry(self.home, modified, retention)

    def files(self, session: Handle) -> list[Path]:
        """The session's own folder holds its name, its subagents and its long tool results."""
        tree = os.walk(session.ref.removesuffix(".jsonl"))
        found = (Path(folder, name) for folder, _, names in tree for name in names)
        return [Path(session.ref), *sorted(path for path in found if not path.is_symlink())]

    def touch(self, session: Handle) -> None:
        for path in self.files(session):
            os.utime(path)
