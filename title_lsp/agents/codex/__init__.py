"""Codex CLI. Its dialog is in rollout files, and its names are in a database."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from title_lsp.agents.agent import Agent, EntryAgent, Facts, TitleScan, Unsafe, agent_home, walk
from title_lsp.agents.codex import rollout, rollout_files
from title_lsp.agents.codex.names import Names
from title_lsp.agents.parsing.fields import read_title
from title_lsp.agents.parsing.transcript import Changed, Transcript
from title_lsp.session import Entry, Session, Title
from title_lsp.system.programs import find_program


class Codex(EntryAgent):
    name = "codex"
    display_name = "Codex CLI"
    layout: ClassVar[tuple[str, ...]] = ("*", "*", "*", "rollout-*.json*")
    writes_by_program = True

    def __init__(self, home: Path | None = None) -> None:
        self.environment = {"CODEX_HOME": str(home)} if home else {}
        self._home = home or agent_home("CODEX_HOME", ".codex")
        self.root = self._home / "sessions"
        self._names = Names(self._home)

    def companions(self) -> Iterable[Agent]:
        return [_Archive(self)]

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and path.name.endswith(
            (".jsonl", rollout_files.COMPRESSED)
        )

    def candidates(self, session_id: str) -> Iterable[Path]:
        found = walk(self.root, (*self.layout[:-1], f"rollout-*-{session_id}*"))
        return sorted((p for p in found if rollout_files.thread_id(p) == session_id), reverse=True)

    def cwd_hint(self, path: Path) -> str:
        return self._names.current().folders.get(rollout_files.thread_id(path) or "", "")

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        return rollout.read_entries(transcript, facts, stop, self._home)

    def beside(self, path: Path) -> str | None:
        return self._names.current().names.get(rollout_files.thread_id(path) or "")

    def finish(self, facts: Facts, beside: str | None) -> Facts:
        return replace(facts, title=read_title(beside, None))

    def outside_stamp(self) -> int:
        return self._names.current().revision

    def resume_command(self, session_id: str) -> list[str]:
        return ["codex", "resume", session_id]

    def resume_in(self, session: Session, folder: str) -> list[str] | None:
        if rollout_files.is_first_format(session.path):
            return None
        # Without this, Codex would offer to go back to the session's folder.
        elsewhere = ["--cd", folder] if folder != session.cwd else []
        return [*self.resume_command(session.id), *elsewhere]

    def files(self, session: Session) -> Sequence[Path]:
        return [
            session.path,
            *(path for path, _ in rollout_files.ancestors(session.path, self._home)),
        ]

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return TitleScan(self._title_now(session))

    def _title_now(self, session: Session) -> Title | None:
        return read_title(self._names.current(reread=True).names.get(session.id), None)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, None)

    def write_blocker(self, session: Session) -> str | None:
        from title_lsp.agents.codex.app_server import MISSING

        if self.archived:
            return "Codex names no thread while it is archived"
        if rollout_files.is_first_format(session.path):
            return "the session is in a format that Codex no longer reads"
        return None if find_program("codex") else MISSING

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        from title_lsp.agents.codex.app_server import app_server

        with app_server(self._home) as call:
            # Starting took a while, and the user may have named the thread meanwhile.
            if self._title_now(session) != replacing:
                raise Changed
            call("thread/name/set", {"threadId": session.id, "name": title.text})
        if self._title_now(session) == replacing:
            raise Unsafe("Codex took the name, but does not keep it where title-lsp reads names")


class _Archive(Codex):
    layout = ("rollout-*.json*",)
    archived = True

    def __init__(self, codex: Codex) -> None:
        self.environment, self._home, self._names = codex.environment, codex._home, codex._names
        self.root = self._home / rollout_files.ARCHIVE

    def companions(self) -> Iterable[Agent]:
        return ()
