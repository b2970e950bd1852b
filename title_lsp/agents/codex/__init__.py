"""Codex CLI. Its dialog is in rollout files, and its names are in a database."""

from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.codex import rollout
from title_lsp.agents.codex.names import Names
from title_lsp.agents.codex.rollout_files import (
    ARCHIVE,
    COMPRESSED,
    ancestors,
    is_first_format,
    thread_id,
)
from title_lsp.agents.codex.titles import CodexTitles
from title_lsp.agents.host.folders import existing_folder, walk
from title_lsp.agents.parsing.entries import read_title
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Launch, Ref, Source
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary


def sources(home: Path | None) -> list[Source]:
    return [codex := Codex(home), _Archive(home, codex.names)]


class Codex(Agent):
    name = "codex"
    folder = "sessions"
    layout: tuple[str, ...] = ("*", "*", "*", "rollout-*.json*")
    newest_copy_wins = True

    def __init__(self, home: Path | None = None, names: Names | None = None) -> None:
        super().__init__(home)
        self.names = names or Names(self.home)
        self.titles = CodexTitles(self.home, self.names)

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and path.name.endswith((".jsonl", COMPRESSED))

    def paths_for(self, session_id: str) -> Iterable[Path]:
        found = walk(self.root, (*self.layout[:-1], f"rollout-*-{session_id}*"))
        return sorted((path for path in found if thread_id(path) == session_id), reverse=True)

    def folder_hint(self, ref: Ref) -> str:
        return self.names.current().folders.get(thread_id(Path(ref)) or "", "")

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        rollout.read_entries(transcript, state, stop, self.home)

    def sidecar(self, path: Path) -> str | None:
        return self.names.current().names.get(thread_id(path) or "")

    def finish(self, summary: Summary, notes: Record, sidecar: str | None) -> None:
        summary.title, summary.archived = read_title(sidecar, None), self.folder == ARCHIVE
        if (listed := self.folder_hint(summary.path)) != notes.get("first_folder"):
            summary.cwd = existing_folder(summary.cwd, listed)

    def outside_stamp(self) -> int:
        return self.names.current().revision

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        if is_first_format(Path(session.ref)):
            return None
        # Without this, Codex would offer to go back to the session's folder.
        elsewhere = ["--cd", folder] if folder != session.cwd else []
        return self.launch_with(session.id, fork, *elsewhere)

    def files(self, session: Handle) -> list[Path]:
        path = Path(session.ref)
        return [path, *(earlier for earlier, _ in ancestors(path, self.home))]


class _Archive(Codex):
    folder = ARCHIVE
    layout = ("rollout-*.json*",)
