"""Gemini CLI."""

import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.agent import Agent
from title_lsp.agents.gemini import chat, documents, projects
from title_lsp.agents.gemini.projects import ROOT_MARKER, hashed_name
from title_lsp.agents.gemini.retention import expiry
from title_lsp.agents.host.folders import agent_home, folder_key, walk
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript, encode_record
from title_lsp.agents.source import COPY, Launch, Ref, Source
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary
from title_lsp.system.files import file_stamp, write_atomically
from title_lsp.times import format_time

_FOLDER = ".gemini"


class _Location(NamedTuple):
    cwd: str | None
    superseded: bool
    """Gemini CLI copied the file to a newer format or folder, and continues in the copy."""


def sources(home: Path | None) -> list[Source]:
    gemini = Gemini(home)
    # In the macOS sandbox, Gemini CLI keeps its sessions under `.cache`.
    sandboxed = Gemini(gemini.home.parent / ".cache" / _FOLDER)
    sandboxed.environment = {**gemini.environment, "GEMINI_SANDBOX": "sandbox-exec"}
    sandboxed.settings_file = gemini.settings_file
    return [gemini, sandboxed]


class Gemini(Agent):
    name = "gemini"
    layout = ("*", "chats", "session-*.json*")
    titles = chat.GeminiTitles()
    caveat_elsewhere = "In another folder, Gemini CLI loads the history as a new session."
    resume_may_delete = True

    def __init__(self, home: Path | None = None) -> None:
        if home and home.name != _FOLDER and (home / _FOLDER).is_dir():
            home /= _FOLDER
        # The variable names the parent, so it cannot point at a folder with another name.
        if home and home.name == _FOLDER:
            self.environment = {"GEMINI_CLI_HOME": str(home.parent)}
        self.home = home or agent_home("GEMINI_CLI_HOME", "") / _FOLDER
        self.root, self.settings_file = self.home / "tmp", self.home / "settings.json"

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and path.suffix in (".jsonl", ".json")

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"session-*-{session_id[:8]}.json*"))

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.name == ROOT_MARKER:
            return filter(self.is_transcript, walk(changed.parent, self.layout[1:]))
        if not self.is_transcript(changed):
            return []
        older = changed.with_suffix(".json")
        return {changed, older} if os.path.lexists(older) else [changed]

    def folder_hint(self, ref: Ref) -> str:
        return projects.folder_of(self.home, Path(ref).parts[-3]) or ""

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        chat.read_entries(transcript, state, stop)

    def sidecar(self, path: Path) -> _Location:
        project = path.parts[-3]
        copies = [f"{path}l"] if chat.is_document(path) else []
        if successor := projects.successor_of(self.home, project):
            moved = self.root / successor / "chats" / path.name
            copies += [str(moved), f"{moved}l"]
        return _Location(projects.folder_of(self.home, project), any(map(os.path.lexists, copies)))

    def finish(self, summary: Summary, notes: Record, sidecar: _Location) -> None:
        summary.cwd = sidecar.cwd or summary.cwd
        if sidecar.superseded:
            summary.session_id, summary.skipped = None, COPY
        elif not (notes.get("spoken") or summary.title):
            # Opening or resuming leaves files with no dialog, which may carry a real session's id.
            summary.session_id = None

    def outside_stamp(self) -> object:
        return file_stamp(self.home / projects.REGISTRY)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        """Outside its own project, the history can only be loaded as a new session."""
        is_own = folder == session.cwd or hashed_name(folder) == Path(session.ref).parts[-3]
        is_own = is_own or (bool(session.cwd) and folder_key(folder) == folder_key(session.cwd))
        fork = fork or not is_own or self.home.name != _FOLDER
        return self.launch_with(session.ref if fork else session.id, fork)

    def expiry(self, session: Handle, updated_at: str, retention: str = "") -> str | None:
        return expiry(session, updated_at, self.settings_file)

    def files(self, session: Handle) -> list[Path]:
        path = Path(session.ref)
        return [path, *walk(path.parents[1], (ROOT_MARKER,))]

    def touch(self, session: Handle) -> None:
        """Its clean-up goes by `lastUpdated`."""
        path, now = Path(session.ref), {"lastUpdated": format_time(datetime.now(UTC))}
        with Transcript(path) as transcript:
            if not chat.is_document(path):
                transcript.append(encode_record({"$set": now}), keep_mtime=False)
                return
            document, _ = documents.load(transcript)
        write_atomically(path, json.dumps(document | now, indent=2).encode())
