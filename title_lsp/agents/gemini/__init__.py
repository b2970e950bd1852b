"""Gemini CLI."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.agent import Agent, Facts, TitleScan, Unsafe, agent_home, walk
from title_lsp.agents.gemini import chat
from title_lsp.agents.gemini.projects import ROOT_MARKER, Projects
from title_lsp.agents.transcript import Transcript, encode_record
from title_lsp.session import Message, Session, Title

_SINGLE_DOCUMENT = "the session is in Gemini CLI's older format, until Gemini CLI resumes it"


class _Place(NamedTuple):
    cwd: str | None
    superseded: bool
    """Gemini CLI copied the file to a newer format or folder, and goes on in the copy."""


class Gemini(Agent):
    name = "gemini"
    display_name = "Gemini CLI"
    layout = ("*", "chats", "session-*.json*")
    can_clear = True

    def __init__(self, home: Path | None = None) -> None:
        self.environment = {"GEMINI_CLI_HOME": str(home.parent)} if home else {}
        home = home or agent_home("GEMINI_CLI_HOME", "") / ".gemini"
        self.root = home / "tmp"
        self._projects = Projects(home)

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

    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        return iter(chat.read_messages(transcript, facts, stop))

    def beside(self, path: Path) -> _Place:
        project = path.parts[-3]
        copies = [f"{path}l"] if chat.is_document(path) else []
        if successor := self._projects.successor_of(project):
            moved = self.root / successor / "chats" / path.name
            copies += [str(moved), f"{moved}l"]
        return _Place(self._projects.folder_of(project), any(map(os.path.lexists, copies)))

    def finish(self, facts: Facts, beside: _Place) -> Facts:
        is_session = chat.is_session(facts) and not beside.superseded
        return replace(facts, cwd=beside.cwd, session_id=facts.session_id if is_session else None)

    def outside_stamp(self) -> object:
        return self._projects.registry()

    def resume_command(self, session_id: str) -> list[str]:
        return ["gemini", "--resume", session_id]

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return chat.last_summary(transcript)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, "auto")

    def obstacle(self, session: Session) -> str | None:
        return _SINGLE_DOCUMENT if chat.is_document(session.path) else None

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        # Anything after a whole document would make all of it unreadable.
        if chat.is_document(transcript.path) or not chat.starts_with_record(transcript):
            raise Unsafe(_SINGLE_DOCUMENT)
        # `--resume latest` goes by `lastUpdated`, so that is left as it is.
        transcript.append(encode_record({"$set": {"summary": title.text}}))
