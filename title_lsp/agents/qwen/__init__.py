"""Qwen Code. Its format is also the one in which fed sessions are kept."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from title_lsp.agents.agent import Agent
from title_lsp.agents.host.folders import folder_after_move, folder_key, walk
from title_lsp.agents.host.processes import running_ids
from title_lsp.agents.host.small_files import read_json_file
from title_lsp.agents.parsing.branches import Branches
from title_lsp.agents.parsing.entries import version_of
from title_lsp.agents.parsing.state import ReadState
from title_lsp.agents.parsing.transcript import Transcript, encode_record
from title_lsp.agents.qwen import records
from title_lsp.agents.qwen.locations import ARCHIVE, is_archived, locate
from title_lsp.agents.qwen.old_chats import OldChats
from title_lsp.agents.qwen.titles import QwenTitles
from title_lsp.agents.source import COPY, Launch, Source
from title_lsp.json_values import Record
from title_lsp.session import Handle, Summary
from title_lsp.system.files import write_atomically

_ID = re.compile(r"[0-9a-fA-F-]{32,36}")
# After one dot comes the kind of a file that belongs to the session. Sync tools add other text.
_FILE_NAME = re.compile(rf"{_ID.pattern}(?:[^.].*|\..*conflict.*)?\.jsonl")
_SIDECAR = ".runtime.json"
_KNOWN_TO_REGISTER = (0, 24)


def sources(home: Path | None) -> list[Source]:
    return [qwen := Qwen(home), OldChats(qwen.home)]


class Qwen(Agent):
    name = "qwen"
    layout = ("*", "chats", "*.jsonl")

    def __init__(self, home: Path | None = None) -> None:
        self.home, runtime = locate(home)
        self.root, self.titles = runtime / "projects", QwenTitles(self.home)
        if home:
            pinned = {"QWEN_RUNTIME_DIR": str(runtime)} if "QWEN_RUNTIME_DIR" in os.environ else {}
            self.environment = {"QWEN_HOME": str(home), **pinned}

    def transcripts(self) -> Iterator[Path]:
        return filter(self.is_transcript, self._named("*.jsonl"))

    def paths_for(self, session_id: str) -> Iterable[Path]:
        return self._named(f"{session_id}.jsonl")

    def _named(self, pattern: str) -> Iterator[Path]:
        for chats in walk(self.root, self.layout[:-1]):
            yield from walk(chats, (pattern,))
            yield from walk(chats, (ARCHIVE, pattern))

    def is_transcript(self, path: Path) -> bool:
        listed = path.parents[1] / path.name if is_archived(path) else path
        return bool(_FILE_NAME.fullmatch(path.name)) and super().is_transcript(listed)

    def may_hold_transcripts(self, path: Path) -> bool:
        return super().may_hold_transcripts(path.parent if path.name == ARCHIVE else path)

    def affected(self, changed: Path) -> Iterable[Path]:
        return super().affected(changed.parent / changed.name.replace(_SIDECAR, ".jsonl"))

    def read_entries(self, transcript: Transcript, state: ReadState, stop: int) -> None:
        path = transcript.path
        if not _ID.fullmatch(path.stem):
            state.skip(transcript, COPY)
            return
        state.summary.session_id, state.summary.archived = path.stem, is_archived(path)
        records.read_entries(transcript, state, stop, Branches(transcript, state))

    def sidecar(self, path: Path) -> bool:
        return os.path.lexists(str(path).removesuffix(".jsonl") + _SIDECAR)

    def finish(self, summary: Summary, notes: Record, sidecar: bool) -> None:
        project = Path(summary.path).parts[-4 if summary.archived else -3]
        summary.cwd = folder_after_move(summary.cwd, project)
        summary.reports_running = version_of(notes.get("version")) >= _KNOWN_TO_REGISTER
        # Only a terminal session leaves the sidecar or a snapshot, and only in newer versions.
        if sidecar or summary.interactive:
            summary.interactive = True
        else:
            summary.interactive = False if summary.reports_running else None

    def running(self) -> set[str]:
        return running_ids(self.home / "sessions")

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        """Qwen Code looks only among the sessions of the folder in which it runs."""
        is_there = folder == session.cwd or folder_key(folder) == folder_key(session.cwd)
        is_listed = is_there and not is_archived(Path(session.ref))
        return self.launch_with(session.id, fork) if is_listed else None

    def prepare_resume(self, session: Handle) -> None:
        """Qwen Code finds a moved transcript only if its sidecar names the new folder."""
        with Transcript(Path(session.ref)) as transcript:
            first = transcript.first_record()
        path = Path(session.ref).with_suffix(_SIDECAR)
        fields = read_json_file(path)
        if session.cwd and session.cwd not in (first.get("cwd"), fields.get("work_dir")):
            required = {"schema_version": 1, "pid": os.getpid(), "hostname": "", "started_at": 0}
            required |= {"qwen_version": None, "session_id": session.id}
            write_atomically(path, encode_record(required | fields | {"work_dir": session.cwd}))

    def files(self, session: Handle) -> list[Path]:
        path = Path(session.ref)
        return [path, *sorted(walk(path.parent, (f"{session.id}.*.json",)))]
