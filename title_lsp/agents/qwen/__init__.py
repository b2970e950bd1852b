"""Qwen Code. Its format is also the one in which fed sessions are kept."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.agent import COPY, Agent, EntryAgent, Facts, TitleScan, pass_over, walk
from title_lsp.agents.host.processes import running_ids
from title_lsp.agents.parsing.fields import folder_key
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.agents.qwen import chain, records
from title_lsp.agents.qwen.locations import locate
from title_lsp.agents.qwen.old_chats import OldChats
from title_lsp.agents.qwen.writers import Writers
from title_lsp.session import Entry, Session, Title

_ID = re.compile(r"[0-9a-fA-F-]{32,36}")
# After one dot comes the kind of a file that belongs to the session. Sync tools add other text.
_FILE_NAME = re.compile(rf"{_ID.pattern}(?:[^.].*|\..*conflict.*)?\.jsonl")
_SIDECAR = ".runtime.json"
_ARCHIVE = "archive"
_ARCHIVED = "Qwen Code has archived the session"


class QwenFormat(EntryAgent):
    layout = ("*", "chats", "*.jsonl")
    can_clear = True

    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self._registry = home / "sessions"
        self._writers = Writers(self._registry)

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return records.last_title(transcript)

    def write_blocker(self, session: Session) -> str | None:
        return self._writers.declared(session)


class Qwen(QwenFormat):
    name = "qwen"
    display_name = "Qwen Code"

    def __init__(self, home: Path | None = None) -> None:
        found, runtime = locate(home)
        super().__init__(runtime / "projects", found)
        if home:
            pinned = {"QWEN_RUNTIME_DIR": str(runtime)} if "QWEN_RUNTIME_DIR" in os.environ else {}
            self.environment = {"QWEN_HOME": str(home), **pinned}

    def companions(self) -> Iterable[Agent]:
        return [OldChats(self._registry.with_name("tmp"))]

    def transcripts(self) -> Iterator[Path]:
        return filter(self.is_transcript, self._named("*.jsonl"))

    def candidates(self, session_id: str) -> Iterable[Path]:
        return self._named(f"{session_id}.jsonl")

    def _named(self, pattern: str) -> Iterator[Path]:
        for chats in walk(self.root, self.layout[:-1]):
            yield from walk(chats, (pattern,))
            yield from walk(chats, (_ARCHIVE, pattern))

    def is_transcript(self, path: Path) -> bool:
        listed = path.parents[1] / path.name if _is_archived(path) else path
        return bool(_FILE_NAME.fullmatch(path.name)) and super().is_transcript(listed)

    def may_hold_transcripts(self, path: Path) -> bool:
        return super().may_hold_transcripts(path.parent if path.name == _ARCHIVE else path)

    def affected(self, changed: Path) -> Iterable[Path]:
        return super().affected(changed.parent / changed.name.replace(_SIDECAR, ".jsonl"))

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        if not _ID.fullmatch(transcript.path.stem):
            return pass_over(transcript, facts, COPY)
        facts.session_id, facts.archived = transcript.path.stem, _is_archived(transcript.path)
        return records.read_entries(transcript, facts, stop)

    def beside(self, path: Path) -> bool:
        return os.path.lexists(str(path).removesuffix(".jsonl") + _SIDECAR)

    def finish(self, facts: Facts, beside: bool) -> Facts:
        # Only a terminal session leaves the sidecar or a snapshot, and only in newer versions.
        if beside or facts.interactive:
            return replace(facts, interactive=True)
        return replace(facts, interactive=False if self.reports_running(facts) else None)

    def running(self) -> set[str]:
        return running_ids(self._registry)

    def reports_running(self, facts: Facts) -> bool:
        version = re.match(r"(\d{1,9})\.(\d{1,9})", facts.notes.get("version", ""))
        return version is not None and (int(version[1]), int(version[2])) >= (0, 24)

    def resume_command(self, session_id: str) -> list[str]:
        return ["qwen", "--resume", session_id]

    def resume_in(self, session: Session, folder: str) -> list[str] | None:
        """Qwen Code looks only among the sessions of the folder in which it runs."""
        is_there = folder == session.cwd or folder_key(folder) == folder_key(session.cwd)
        is_listed = is_there and not _is_archived(session.path)
        return self.resume_command(session.id) if is_listed else None

    def files(self, session: Session) -> Sequence[Path]:
        beside = walk(session.path.parent, (f"{session.id}.*.json",))
        return [session.path, *sorted(beside)]

    def write_blocker(self, session: Session) -> str | None:
        if _is_archived(session.path):
            return _ARCHIVED
        return self._writers.declared(session) or self._writers.undeclared(session)

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        chain.append_title(transcript, session, title)


def _is_archived(path: Path) -> bool:
    return path.parts[-3:-1] == ("chats", _ARCHIVE)
