"""Codex CLI. Its dialog is in rollout files, and its names are in a database."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.agent import Agent, Facts, TitleScan, Unsafe, agent_home, walk
from title_lsp.agents.codex import rollout
from title_lsp.agents.codex.names import Names
from title_lsp.agents.fields import read_title
from title_lsp.agents.transcript import Changed, Transcript
from title_lsp.programs import find_program
from title_lsp.session import Message, Session, Title


class Codex(Agent):
    name = "codex"
    display_name = "Codex CLI"
    layout = ("*", "*", "*", "rollout-*.jsonl")

    def __init__(self, home: Path | None = None) -> None:
        self.environment = {"CODEX_HOME": str(home)} if home else {}
        self._home = home or agent_home("CODEX_HOME", ".codex")
        self.root = self._home / "sessions"
        self._names = Names(self._home)

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and rollout.thread_id(path) is not None

    def candidates(self, session_id: str) -> Iterable[Path]:
        found = walk(self.root, (*self.layout[:-1], f"rollout-*-{session_id}*.jsonl"))
        return sorted((p for p in found if rollout.thread_id(p) == session_id), reverse=True)

    def cwd_hint(self, path: Path) -> str:
        return self._names.current().folders.get(rollout.thread_id(path) or "", "")

    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        return rollout.read_messages(transcript, facts, stop, self._rollout_file)

    def _rollout_file(self, rollout_id: str) -> Path | None:
        name = f"rollout-*[-_]{rollout_id}.jsonl"
        found = walk(self.root, (*self.layout[:-1], name))
        return next(found, None) or next(walk(self._home, ("archived_sessions", name)), None)

    def beside(self, path: Path) -> str | None:
        return self._names.current().names.get(rollout.thread_id(path) or "")

    def finish(self, facts: Facts, beside: str | None) -> Facts:
        return replace(facts, title=read_title(beside, None))

    def outside_stamp(self) -> int:
        return self._names.current().revision

    def resume_command(self, session_id: str) -> list[str]:
        return ["codex", "resume", session_id]

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return TitleScan(self._title_now(session))

    def _title_now(self, session: Session) -> Title | None:
        return read_title(self._names.current(reread=True).names.get(session.id), None)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, None)

    def obstacle(self, session: Session) -> str | None:
        from title_lsp.agents.codex.app_server import MISSING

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
