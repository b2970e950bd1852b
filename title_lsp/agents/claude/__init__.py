"""Claude Code."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from title_lsp.agents.agent import Agent, Facts, TitleScan, agent_home
from title_lsp.agents.claude import records
from title_lsp.agents.fields import read_title, text_in
from title_lsp.agents.processes import running_ids
from title_lsp.agents.transcript import Transcript, encode_record, read_json_file
from title_lsp.session import Message, Session, Title

_SIDECAR = "custom-title.json"
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_KNOWN_TO_REGISTER = (2, 1, 358)


class Claude(Agent):
    name = "claude"
    display_name = "Claude Code"
    layout = ("*", "*.jsonl")
    can_clear = True

    def __init__(self, home: Path | None = None) -> None:
        self.environment = {"CLAUDE_CONFIG_DIR": str(home)} if home else {}
        home = home or agent_home("CLAUDE_CONFIG_DIR", ".claude")
        self.root = home / "projects"
        self._registry = home / "sessions"

    def is_transcript(self, path: Path) -> bool:
        # Older versions keep subagents beside the sessions.
        return super().is_transcript(path) and not path.name.startswith("agent-")

    def affected(self, changed: Path) -> Iterable[Path]:
        if changed.suffix == ".jsonl":
            return super().affected(changed)
        # A sidecar can be written before its new folder is watched, so the folder counts too.
        folder = changed.parent if changed.name == _SIDECAR else changed
        return filter(os.path.lexists, super().affected(Path(f"{folder}.jsonl")))

    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        facts.session_id = transcript.path.stem
        return records.read_messages(transcript, facts, stop)

    def beside(self, path: Path) -> str | None:
        sidecar = f"{str(path).removesuffix('.jsonl')}{os.sep}{_SIDECAR}"
        if not os.access(sidecar, os.F_OK):
            return None
        return text_in(read_json_file(Path(sidecar)), "customTitle")

    def finish(self, facts: Facts, beside: str | None) -> Facts:
        return replace(facts, title=_shown(records.titles_so_far(facts), beside))

    def running(self) -> set[str]:
        return running_ids(self._registry)

    def reports_running(self, facts: Facts) -> bool:
        version = _VERSION.match(facts.notes.get("version", ""))
        return version is not None and tuple(map(int, version.groups())) >= _KNOWN_TO_REGISTER

    def resume_command(self, session_id: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        titles, complete = records.last_titles(transcript)
        return TitleScan(_shown(titles, self.beside(transcript.path)), complete)

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        # Claude Code would go on showing a manual title over a new auto one.
        stays_auto = title.source == "auto" and (replacing is None or replacing.source == "auto")
        return Title(title.text, "auto" if stays_auto else "manual")

    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        # With the typed name gone, an auto title from before it would show again.
        titles = [title] if title.text else [Title("", "manual"), Title("", "auto")]
        lines = (encode_record(records.title_record(session.id, each)) for each in titles)
        transcript.append(b"".join(lines))


def _shown(titles: records.Titles, sidecar: str | None) -> Title | None:
    manual = sidecar if titles.manual is None else titles.manual
    return read_title(manual, "manual") or read_title(titles.auto, "auto")
