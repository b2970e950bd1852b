"""Claude Code."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.agent import EntryAgent, Facts, TitleScan, agent_home
from title_lsp.agents.claude import records, titles
from title_lsp.agents.host.processes import running_ids
from title_lsp.agents.host.settings_file import SettingsFile, days_after
from title_lsp.agents.parsing.fields import text_in
from title_lsp.agents.parsing.transcript import Transcript, encode_record, read_json_file
from title_lsp.session import Entry, Session, Title
from title_lsp.system.files import file_stamp
from title_lsp.times import epoch_time

_SIDECAR = "custom-title.json"
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_KNOWN_TO_REGISTER = (2, 1, 358)
_MANAGED_FOLDER = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


class Claude(EntryAgent):
    name = "claude"
    display_name = "Claude Code"
    layout = ("*", "*.jsonl")
    can_clear = True

    def __init__(self, home: Path | None = None) -> None:
        self.environment = {"CLAUDE_CONFIG_DIR": str(home)} if home else {}
        home = home or agent_home("CLAUDE_CONFIG_DIR", ".claude")
        self.root = home / "projects"
        self._registry = home / "sessions"
        self._settings = SettingsFile(home / "settings.json")
        self._managed = SettingsFile(Path(_MANAGED_FOLDER, "managed-settings.json"))

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.suffix == ".jsonl":
            return super().affected(changed)
        # A sidecar can be written before its new folder is watched, so the folder counts too.
        folder = changed.parent if changed.name == _SIDECAR else changed
        return filter(os.path.lexists, super().affected(Path(f"{folder}.jsonl")))

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        return records.read_entries(transcript, facts, stop)

    def beside(self, path: Path) -> str | None:
        sidecar = f"{str(path).removesuffix('.jsonl')}{os.sep}{_SIDECAR}"
        if not os.access(sidecar, os.F_OK):
            return None
        return text_in(read_json_file(Path(sidecar)), "customTitle")

    def finish(self, facts: Facts, beside: str | None) -> Facts:
        return replace(facts, title=titles.shown(facts, beside))

    def running(self) -> set[str]:
        return running_ids(self._registry)

    def reports_running(self, facts: Facts) -> bool:
        version = _VERSION.match(facts.notes.get("version", ""))
        return version is not None and tuple(map(int, version.groups())) >= _KNOWN_TO_REGISTER

    def resume_command(self, session_id: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def expiry(self, session: Session, updated_at: str) -> str | None:
        key = "cleanupPeriodDays"
        days = self._managed.get(key, default=self._settings.get(key, default=30))
        if not isinstance(days, int | float) or days < 1:
            return None
        # Its clean-up goes by the file's time.
        stamp = file_stamp(session.path)
        return days_after(epoch_time(stamp.modified / 1e9) if stamp else updated_at, days)

    def files(self, session: Session) -> Sequence[Path]:
        """The session's own folder holds its name, its subagents and its long tool results."""
        beside = os.walk(session.path.with_suffix(""))
        found = (Path(folder, name) for folder, _, names in beside for name in names)
        return [session.path, *sorted(path for path in found if not path.is_symlink())]

    def touch(self, session: Session) -> None:
        for path in self.files(session):
            os.utime(path)

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return titles.last_title(transcript, self.beside(transcript.path))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        # Claude Code would go on showing a manual title over a new auto one.
        stays_auto = title.source == "auto" and (replacing is None or replacing.source == "auto")
        return Title(title.text, "auto" if stays_auto else "manual")

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        # With the typed name gone, an auto title from before it would show again.
        written = [title] if title.text else [Title("", "manual"), Title("", "auto")]
        lines = (encode_record(titles.title_record(session.id, each)) for each in written)
        transcript.append(b"".join(lines))
