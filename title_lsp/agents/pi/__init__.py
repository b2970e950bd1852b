"""pi. A session is a tree of records, of which one branch is live."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.host.folders import absolute_folder, folder_after_move, walk
from title_lsp.agents.host.small_files import read_settings
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.pi import records
from title_lsp.agents.pi.titles import PiTitles
from title_lsp.agents.source import SUBAGENT, Launch, Source
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary

_SUBAGENT_NAME = re.compile(r"subagent-[\w.-]+-[0-9a-f]{8}(?:-\d+)?")


def sources(home: Path | None) -> list[Source]:
    if home and not (home / "sessions").exists() and (home / "agent").is_dir():
        home /= "agent"
    usual = Pi(home)
    return [usual, *(_ChosenFolder(home, folder) for folder in usual.chosen_folders())]


class Pi(Agent):
    name = "pi"
    folder = "sessions"
    layout: tuple[str, ...] = ("*", "*.jsonl")
    titles = PiTitles()

    def chosen_folders(self) -> list[Path]:
        variable = None if self.environment else os.environ.get("PI_CODING_AGENT_SESSION_DIR")
        setting = read_settings(self.home / "settings.json").get("sessionDir")
        return [folder for chosen in (variable, setting) if (folder := absolute_folder(chosen))]

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"*_{session_id}.jsonl"))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        records.read_entries(transcript, state, stop)

    def finish(self, summary: Summary, notes: Record, sidecar: None) -> None:
        project = Path(summary.path).parent.name
        has_subagent_name = summary.title and _SUBAGENT_NAME.fullmatch(summary.title.text)
        if notes.get("delegated") or has_subagent_name:
            summary.session_id, summary.skipped = None, SUBAGENT
        elif project.startswith("--"):
            summary.cwd = folder_after_move(summary.cwd, project[2:-2], _slug)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        """pi finds an id among the current folder's sessions, and a file from anywhere."""
        path = Path(session.ref)
        usual = path.match(f"*_{session.id}.jsonl") and not self.chosen_folders()
        found = usual and path.parent.name == f"--{_slug(folder)}--"
        return self.launch_with(session.id if found else session.ref, fork)


class _ChosenFolder(Pi):
    """A folder that pi was told to use. Every project's files are directly in it."""

    layout = ("*.jsonl",)

    def __init__(self, home: Path | None, folder: Path) -> None:
        super().__init__(home)
        self.root = folder


def _slug(folder: str) -> str:
    return re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", folder))
