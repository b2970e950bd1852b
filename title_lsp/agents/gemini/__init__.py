"""Gemini CLI."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.agent import (
    COPY,
    Agent,
    EntryAgent,
    Facts,
    TitleScan,
    Unsafe,
    agent_home,
    walk,
)
from title_lsp.agents.gemini import chat, documents
from title_lsp.agents.gemini.projects import ROOT_MARKER, Projects, hashed_name
from title_lsp.agents.host.settings_file import SettingsFile, days_after
from title_lsp.agents.parsing.fields import folder_key
from title_lsp.agents.parsing.transcript import Transcript, encode_record
from title_lsp.session import Entry, Session, Title
from title_lsp.system.folders import open_private
from title_lsp.times import format_time

_FOLDER = ".gemini"
_PERIOD = re.compile(r"(\d{1,9})([hdwm])")
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}
_SINGLE_DOCUMENT = "the session is in Gemini CLI's older format, until Gemini CLI resumes it"


class _Place(NamedTuple):
    cwd: str | None
    superseded: bool
    """Gemini CLI copied the file to a newer format or folder, and goes on in the copy."""


class Gemini(EntryAgent):
    name = "gemini"
    display_name = "Gemini CLI"
    layout = ("*", "chats", "session-*.json*")
    can_clear = True
    caveat_elsewhere = "In another folder, Gemini CLI loads the history as a new session."

    def __init__(self, home: Path | None = None) -> None:
        if home and home.name != _FOLDER and (home / _FOLDER).is_dir():
            home /= _FOLDER
        self.environment = {"GEMINI_CLI_HOME": str(home.parent)} if home else {}
        home = home or agent_home("GEMINI_CLI_HOME", "") / _FOLDER
        self.root = home / "tmp"
        self._projects = Projects(home)
        self._settings = SettingsFile(home / "settings.json")
        if home.name != _FOLDER:
            # No variable points Gemini CLI at such a folder.
            self.environment = {}

    def companions(self) -> Iterable[Agent]:
        return [_Sandboxed(self)]

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and path.suffix in (".jsonl", ".json")

    def candidates(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"session-*-{session_id[:8]}.json*"))

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.name == ROOT_MARKER:
            return filter(self.is_transcript, walk(changed.parent, self.layout[1:]))
        if not self.is_transcript(changed):
            return []
        older = changed.with_suffix(".json")
        return {changed, older} if os.path.lexists(older) else [changed]

    def cwd_hint(self, path: Path) -> str:
        return self._projects.folder_of(path.parts[-3]) or ""

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        return chat.read_entries(transcript, facts, stop)

    def beside(self, path: Path) -> _Place:
        project = path.parts[-3]
        copies = [f"{path}l"] if chat.is_document(path) else []
        if successor := self._projects.successor_of(project):
            moved = self.root / successor / "chats" / path.name
            copies += [str(moved), f"{moved}l"]
        return _Place(self._projects.folder_of(project), any(map(os.path.lexists, copies)))

    def finish(self, facts: Facts, beside: _Place) -> Facts:
        if beside.superseded:
            return replace(facts, session_id=None, skipped=COPY)
        # Opening or resuming leaves files with no dialog, which may carry a real session's id.
        session_id = facts.session_id if facts.notes.get("spoken") or facts.title else None
        return replace(facts, cwd=beside.cwd or facts.cwd, session_id=session_id)

    def outside_stamp(self) -> object:
        return self._projects.registry()

    def resume_command(self, session_id: str) -> list[str]:
        return ["gemini", "--resume", session_id]

    def resume_in(self, session: Session, folder: str) -> list[str] | None:
        """Elsewhere than in its own project, the history can only be loaded as a new session."""
        is_own = folder == session.cwd or hashed_name(folder) == session.path.parts[-3]
        is_own = is_own or (bool(session.cwd) and folder_key(folder) == folder_key(session.cwd))
        if is_own and self.root.parent.name == _FOLDER:
            return self.resume_command(session.id)
        return ["gemini", "--session-file", str(session.path)]

    def expiry(self, session: Session, updated_at: str) -> str | None:
        retention = self._settings.get("general", "sessionRetention")
        chosen = retention if isinstance(retention, dict) else {}
        days = _days(chosen.get("maxAge", "30d"))
        # Gemini CLI cleans nothing up if its settings make no sense.
        is_on = chosen.get("enabled", True) and days >= (_days(chosen.get("minRetention")) or 1)
        return days_after(updated_at, days) if is_on else None

    def files(self, session: Session) -> Sequence[Path]:
        return [session.path, *walk(session.path.parents[1], (ROOT_MARKER,))]

    def touch(self, session: Session) -> None:
        """Its clean-up goes by `lastUpdated`."""
        now = {"lastUpdated": format_time(datetime.now(UTC))}
        with Transcript(session.path) as transcript:
            if not chat.is_document(session.path):
                transcript.append(encode_record({"$set": now}), keep_mtime=False)
                return
            document, _ = documents.load(transcript)
        draft = session.path.with_name(f".{session.path.name}.new")
        with open(draft, "w", encoding="ascii", opener=open_private) as file:
            json.dump(document | now, file, indent=2)
        draft.replace(session.path)

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return chat.last_summary(transcript)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, "auto")

    def write_blocker(self, session: Session) -> str | None:
        return _SINGLE_DOCUMENT if chat.is_document(session.path) else None

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        # Anything after a whole document would make all of it unreadable.
        if chat.is_document(transcript.path) or not chat.starts_with_record(transcript):
            raise Unsafe(_SINGLE_DOCUMENT)
        # `--resume latest` goes by `lastUpdated`, so that is left as it is.
        transcript.append(encode_record({"$set": {"summary": title.text}}))


class _Sandboxed(Gemini):
    """In the macOS sandbox, Gemini CLI keeps its sessions under `.cache`."""

    def __init__(self, gemini: Gemini) -> None:
        super().__init__(gemini.root.parents[1] / ".cache" / _FOLDER)
        self.environment = {**gemini.environment, "GEMINI_SANDBOX": "sandbox-exec"}
        self._settings = gemini._settings

    def companions(self) -> Iterable[Agent]:
        return ()


def _days(period: object) -> float:
    match = _PERIOD.fullmatch(period) if isinstance(period, str) else None
    return int(match[1]) * _DAYS[match[2]] if match else 0
