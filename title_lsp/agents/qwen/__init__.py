"""Qwen Code. Its format is also the one in which fed sessions are kept."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.agent import Agent, Facts, TitleScan, agent_home
from title_lsp.agents.fields import object_in, text_in
from title_lsp.agents.processes import running_ids
from title_lsp.agents.qwen import chain, records
from title_lsp.agents.qwen.writers import Writers
from title_lsp.agents.transcript import Transcript
from title_lsp.session import Message, Session, Title

_FILE_NAME = re.compile(r"[0-9a-fA-F-]{32,36}\.jsonl")
_SIDECAR = ".runtime.json"
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


class QwenFormat(Agent):
    layout = ("*", "chats", "*.jsonl")
    can_clear = True

    def __init__(self, root: Path, home: Path | None = None) -> None:
        self.root = root
        self._registry = (home or agent_home("QWEN_HOME", ".qwen")) / "sessions"
        self._writers = Writers(self._registry)

    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        facts.session_id = transcript.path.stem
        return records.read_messages(transcript, facts, stop)

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        return records.last_title(transcript)

    def obstacle(self, session: Session) -> str | None:
        return self._writers.declared(session)

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        chain.append_title(transcript, session, title)


class Qwen(QwenFormat):
    name = "qwen"
    display_name = "Qwen Code"

    def __init__(self, home: Path | None = None) -> None:
        super().__init__((home or _runtime_folder()) / "projects", home)
        self.environment = {"QWEN_HOME": str(home)} if home else {}

    def is_transcript(self, path: Path) -> bool:
        return super().is_transcript(path) and bool(_FILE_NAME.fullmatch(path.name))

    def affected(self, changed: Path) -> Iterable[Path]:
        return super().affected(changed.parent / changed.name.replace(_SIDECAR, ".jsonl"))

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

    def obstacle(self, session: Session) -> str | None:
        return self._writers.declared(session) or self._writers.undeclared(session)


def _runtime_folder() -> Path:
    home = agent_home("QWEN_HOME", ".qwen")
    if os.environ.get("QWEN_RUNTIME_DIR"):
        return agent_home("QWEN_RUNTIME_DIR", ".qwen")
    with suppress(OSError, ValueError, RuntimeError), Transcript(home / "settings.json") as file:
        text = file.read(0, file.size).decode("utf-8-sig")
        settings = json.loads(_STRING_OR_COMMENT.sub(r"\1", text))
        if isinstance(settings, dict):
            chosen = text_in(object_in(settings, "advanced"), "runtimeOutputDir")
            # A relative folder lies in each project, and nothing is read from those.
            if chosen and (folder := Path(chosen).expanduser()).is_absolute():
                return folder
    return home
