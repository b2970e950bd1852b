"""GitHub Copilot CLI. A session is a folder: its dialog is in one file, its name in another."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.base.file_source import reading_file
from title_lsp.agents.copilot import events, locks, names
from title_lsp.agents.copilot.old_sessions import OldSessions
from title_lsp.agents.copilot.workspace import FILE_NAME, Workspace
from title_lsp.agents.host.folders import existing_folder, walk
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import (
    COPY,
    Changed,
    Gone,
    Launch,
    Source,
    TitleScan,
    TitleStore,
    Unsafe,
)
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary, Title
from title_lsp.system.files import change_stamp

_EVENTS = "events.jsonl"


def sources(home: Path | None) -> list[Source]:
    return [copilot := Copilot(home), OldSessions(copilot.home)]


class Copilot(Agent):
    name = "copilot"
    folder = "session-state"
    layout = ("[!.]*", _EVENTS)

    def __init__(self, home: Path | None = None) -> None:
        super().__init__(home)
        self.titles = _Titles(self.root)

    # Early versions wrote `ID.jsonl` beside the folders.
    def transcripts(self) -> Iterator[Path]:
        return chain(super().transcripts(), walk(self.root, ("[!.]*.jsonl",)))

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) or (path.parent == self.root and path.suffix == ".jsonl")

    def may_hold_transcripts(self, path: Path) -> bool:
        return super().may_hold_transcripts(path) and not self.is_transcript(path)

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return filter(os.path.lexists, self._places(session_id))

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.name == FILE_NAME and changed.parent.parent == self.root:
            return self._places(changed.parent.name)
        return super().affected(changed)

    def _places(self, session_id: str) -> list[Path]:
        return [self.root / session_id / _EVENTS, self.root / f"{session_id}.jsonl"]

    def _id_of(self, path: Path) -> str:
        return path.stem if path.parent == self.root else path.parent.name

    def sidecar(self, path: Path) -> str | None:
        with suppress(OSError):
            return change_stamp(os.lstat(os.path.join(self.root, self._id_of(path), FILE_NAME)))
        return None

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        state.summary.session_id = self._id_of(transcript.path)
        events.read_entries(transcript, state, stop)

    def finish(self, summary: Summary, notes: Record, sidecar: str | None) -> None:
        name = summary.session_id or ""
        # A single file that has a folder was moved there. Sync tools add to a copy's name.
        is_renamed = name != (own := notes.get("id") or name) and name.startswith(own)
        if is_renamed or (sidecar and Path(summary.path).parent == self.root):
            summary.session_id, summary.skipped = None, COPY
        elif sidecar:
            fields = Workspace.read(self.root / name).fields
            if not summary.cwd:
                summary.cwd, summary.git_branch = fields.get("cwd"), fields.get("branch")
            summary.cwd = existing_folder(summary.cwd, fields.get("cwd"))
            # Other programs drive it too, and their sessions look like those of `copilot -p`.
            if not summary.interactive and fields.get("client_name") != "github/cli":
                summary.interactive = None
            summary.title = names.title_in(fields, notes.get("openings", []))
        summary.reports_running = summary.interactive is True

    def running(self) -> set[str]:
        return locks.open_sessions(self.home, self.root)

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        # It no longer resumes the single files.
        return None if Path(session.ref).parent == self.root else self.launch_with(session.id, fork)

    def files(self, session: Handle) -> list[Path]:
        if (folder := Path(session.ref).parent) == self.root:
            return []
        notes = [folder / FILE_NAME, folder / "plan.md", *walk(folder, ("checkpoints", "*.md"))]
        return [Path(session.ref), *filter(os.path.isfile, notes)]


class _Titles(TitleStore):
    can_clear = True

    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, session: Handle) -> TitleScan:
        with reading_file(session.ref), Transcript(Path(session.ref)) as transcript:
            return TitleScan(_title(Workspace.read(self._root / session.id), transcript))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, title.source or "manual")

    def write_blocker(self, session: Handle) -> str | None:
        if os.path.lexists(self._root / session.id / FILE_NAME):
            return None
        return f"the session has no {FILE_NAME}, in which Copilot CLI keeps a name"

    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        if not os.path.lexists(session.ref):
            raise Gone
        if blocker := self.write_blocker(session):
            raise Unsafe(blocker)
        title = title or Title("", None)
        with Transcript(Path(session.ref)) as transcript:
            name = names.name_for(title, [*events.openings(transcript)])
            workspace = Workspace.read(self._root / session.id)
            if _title(workspace, transcript) != replacing:
                raise Changed
        workspace.rename(name, typed=names.is_typed(title))


def _title(workspace: Workspace, transcript: Transcript) -> Title | None:
    checksums = (
        each for prompt in events.openings(transcript) for each in names.checksums_of(prompt)
    )
    return names.title_in(workspace.fields, checksums)
