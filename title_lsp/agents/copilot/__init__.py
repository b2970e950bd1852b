"""GitHub Copilot CLI. A session is a folder: its dialog is in one file, its name in another."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from title_lsp.agents.agent import COPY, EntryAgent, Facts, TitleScan, Unsafe, agent_home, walk
from title_lsp.agents.base.file_source import make_stamp
from title_lsp.agents.copilot import locks, names
from title_lsp.agents.copilot.workspace import FILE_NAME, Workspace
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.source import Changed
from title_lsp.session import Entry, Session, Title

_EVENTS = "events.jsonl"


class Copilot(EntryAgent):
    name = "copilot"
    display_name = "Copilot CLI"
    layout = ("[!.]*", _EVENTS)
    can_clear = True

    def __init__(self, home: Path | None = None) -> None:
        self._home = home.absolute() if home else agent_home("COPILOT_HOME", ".copilot")
        self.root = self._home / "session-state"
        self.environment = {"COPILOT_HOME": str(self._home)} if home else {}

    # Early versions wrote `ID.jsonl` beside the folders.
    def transcripts(self) -> Iterator[Path]:
        return chain(super().transcripts(), walk(self.root, ("[!.]*.jsonl",)))

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) or (path.parent == self.root and path.suffix == ".jsonl")

    def may_hold_transcripts(self, path: Path) -> bool:
        return super().may_hold_transcripts(path) and not self.is_transcript(path)

    def candidates(self, session_id: str) -> Iterable[Path]:
        return filter(os.path.lexists, self._places(session_id))

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.name == FILE_NAME and changed.parent.parent == self.root:
            return self._places(changed.parent.name)
        return super().affected(changed)

    def _places(self, session_id: str) -> list[Path]:
        return [self.root / session_id / _EVENTS, self.root / f"{session_id}.jsonl"]

    def _id_of(self, path: Path) -> str:
        return path.stem if path.parent == self.root else path.parent.name

    def cwd_hint(self, path: Path) -> str:
        return ""

    def beside(self, path: Path) -> str | None:
        try:
            return make_stamp(os.lstat(os.path.join(self.root, self._id_of(path), FILE_NAME)), None)
        except OSError:
            return None

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Entry]:
        from title_lsp.agents.copilot.events import read_entries

        facts.session_id = self._id_of(transcript.path)
        facts.notes["early"] = transcript.path.parent == self.root
        return read_entries(transcript, facts, stop)

    def finish(self, facts: Facts, beside: str | None) -> Facts:
        name = facts.session_id or ""
        # A single file that has a folder was moved there. Sync tools add to a copy's name.
        is_renamed = name != (own := facts.notes.get("id") or name) and name.startswith(own)
        if is_renamed or (beside and facts.notes["early"]):
            return replace(facts, session_id=None, skipped=COPY)
        if not beside:
            return facts
        fields = Workspace.read(self.root / name).fields
        # Other programs drive it too, and their sessions look like those of `copilot -p`.
        is_own = fields.get("client_name") == "github/cli"
        return replace(
            facts,
            cwd=facts.cwd or fields.get("cwd"),
            git_branch=facts.git_branch if facts.cwd else fields.get("branch"),
            interactive=facts.interactive if facts.interactive or is_own else None,
            title=names.title_in(fields, lambda: facts.notes.get("openings", [])),
        )

    def running(self) -> set[str]:
        return locks.open_sessions(self._home, self.root)

    def reports_running(self, facts: Facts) -> bool:
        return facts.interactive is True

    def resume_command(self, session_id: str) -> list[str]:
        return ["copilot", f"--resume={session_id}"]

    def resume_in(self, session: Session, folder: str) -> list[str] | None:
        # It no longer resumes the single files.
        return None if session.path.parent == self.root else self.resume_command(session.id)

    def files(self, session: Session) -> Sequence[Path]:
        if session.path.parent == self.root:
            return ()
        folder = session.path.parent
        notes = [folder / FILE_NAME, folder / "plan.md", *walk(folder, ("checkpoints", "*.md"))]
        return [session.path, *filter(os.path.isfile, notes)]

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return TitleScan(_title(Workspace.read(self.root / session.id), transcript))

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, title.source or "manual")

    def write_blocker(self, session: Session) -> str | None:
        if os.path.lexists(self.root / session.id / FILE_NAME):
            return None
        return f"the session has no {FILE_NAME}, in which Copilot CLI keeps a name"

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        if obstacle := self.write_blocker(session):
            raise Unsafe(obstacle)
        name = names.name_for(title, [*_openings(transcript)])
        workspace = Workspace.read(self.root / session.id)
        if _title(workspace, transcript) != replacing:
            raise Changed
        workspace.rename(name, typed=names.is_typed(title))


def _openings(transcript: Transcript) -> Iterator[str]:
    from title_lsp.agents.copilot.events import openings

    return openings(transcript)


def _title(workspace: Workspace, transcript: Transcript) -> Title | None:
    def marks() -> Iterator[int]:
        return chain.from_iterable(map(names.marks_of, _openings(transcript)))

    return names.title_in(workspace.fields, marks)
