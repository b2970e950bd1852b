"""pi. A session is a tree of records, of which one branch is live."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from title_lsp.agents.agent import Agent, EntryAgent, Facts, TitleScan, agent_home, walk
from title_lsp.agents.parsing.fields import text_in
from title_lsp.agents.parsing.transcript import Transcript, read_json_file
from title_lsp.session import Entry, Session, Title

_HOME_VARIABLE = "PI_CODING_AGENT_DIR"


class Pi(EntryAgent):
    name = "pi"
    display_name = "pi"
    layout: ClassVar[tuple[str, ...]] = ("*", "*.jsonl")
    can_clear = True

    def __init__(self, home: Path | None = None) -> None:
        self._home = home.absolute() if home else agent_home(_HOME_VARIABLE, ".pi/agent")
        if home and not (home / "sessions").exists() and (home / "agent").is_dir():
            self._home /= "agent"
        self.root = self._home / "sessions"
        self.environment = {_HOME_VARIABLE: str(self._home)} if home else {}

    def companions(self) -> Iterable[Agent]:
        """The folders that pi was told to use. It puts every project's files directly in one."""
        variable = None if self.environment else os.environ.get("PI_CODING_AGENT_SESSION_DIR")
        setting = text_in(read_json_file(self._home / "settings.json"), "sessionDir")
        for chosen in filter(None, (variable, setting)):
            # A relative folder lies in each project, and nothing is read from those.
            with suppress(RuntimeError):
                if (folder := Path(chosen).expanduser()).is_absolute():
                    yield _FlatPi(self, folder)

    def candidates(self, session_id: str) -> Iterable[Path]:
        return walk(self.root, (*self.layout[:-1], f"*_{session_id}.jsonl"))

    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Entry]:
        from title_lsp.agents.pi.records import read_entries

        return read_entries(transcript, facts, stop)

    def resume_command(self, session_id: str) -> list[str]:
        return ["pi", "--session", session_id]

    def resume_in(self, session: Session, folder: str) -> list[str]:
        """pi finds an id among the current folder's sessions, and a file from anywhere."""
        slug = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", folder))
        usual = session.path.match(f"*_{session.id}.jsonl") and not any(self.companions())
        found = usual and session.path.parent.name == f"--{slug}--"
        return self.resume_command(session.id if found else str(session.path))

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        from title_lsp.agents.pi.records import last_title

        return last_title(transcript)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        return Title(title.text, title.source or "manual")

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        from title_lsp.agents.pi.chain import append_title

        append_title(transcript, title)


class _FlatPi(Pi):
    layout = ("*.jsonl",)

    def __init__(self, usual: Pi, folder: Path) -> None:
        self.root, self.environment = folder, usual.environment

    def companions(self) -> Iterable[Agent]:
        return ()

    def cwd_hint(self, path: Path) -> str:
        return ""
