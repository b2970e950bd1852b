"""What title-lsp needs to know about an agent. Nothing outside this package knows a format."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from title_lsp.agents.transcript import Progress, Transcript
from title_lsp.session import Message, Session, Title


@dataclass
class Facts(Progress):
    """What a transcript has told up to `offset`. The index keeps it as JSON between reads."""

    session_id: str | None = None
    """None for a file that is no session, such as a subagent's."""
    cwd: str | None = None
    git_branch: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    interactive: bool | None = None
    title: Title | None = None
    reply_end: int = 0
    """Where the last assistant message with visible text ends."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The agent's own state."""


class TitleScan(NamedTuple):
    title: Title | None
    complete: bool = True
    """False if a limit ended the scan, so that a title, or a stronger one, may lie further back."""


class Rewritten(Exception):
    """A new record changes dialog that was already read, so reading must start over."""


class Unsafe(Exception):
    """The title cannot go to the agent now, and stays held. The message says why."""


class Agent(ABC):
    name: ClassVar[str]
    display_name: ClassVar[str]
    layout: ClassVar[tuple[str, ...]]
    """Where transcripts lie under `root`: a glob pattern for each level."""
    root: Path
    """The folder that is scanned and watched."""

    def transcripts(self) -> Iterator[Path]:
        return (path for path in walk(self.root, self.layout) if self.is_transcript(path))

    def is_transcript(self, path: Path) -> bool:
        """Judged by name alone, for a path under `root` that may be gone."""
        below = path.parts[len(self.root.parts) :]
        return len(below) == len(self.layout) and all(map(fnmatchcase, below, self.layout))

    def candidates(self, session_id: str) -> Iterable[Path]:
        """Files that may hold this session, found without reading any."""
        return walk(self.root, (*self.layout[:-1], f"{session_id}.jsonl"))

    def affected(self, changed: Path) -> Iterable[Path]:
        """The transcripts to read again when this file under `root` changes."""
        return [changed] if self.is_transcript(changed) else []

    def may_hold_transcripts(self, path: Path) -> bool:
        below = path.parts[len(self.root.parts) :]
        return len(below) < len(self.layout) and all(map(fnmatchcase, below, self.layout))

    def cwd_hint(self, path: Path) -> str:
        """The session's folder or its slug, guessed without reading, to index a workspace first."""
        return path.parts[len(self.root.parts)]

    @abstractmethod
    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        """Read from `facts.offset` to about `stop`, updating `facts`. May raise Rewritten."""

    def beside(self, path: Path) -> object:
        """What the agent keeps on a session outside its transcript. Asked on every scan."""
        return None

    def finish(self, facts: Facts, beside: Any) -> Facts:
        """A copy of the transcript's facts, with what `beside` gave added."""
        return facts

    def outside_stamp(self) -> object:
        """Changes when `beside` does by way of files outside `root`. Polled, so cheap."""
        return None

    def running(self) -> set[str]:
        """The ids of the sessions that are known to be open in the agent."""
        return set()

    def reports_running(self, facts: Facts) -> bool:
        """Whether this session would be in `running` if it were open."""
        return False

    def resume_command(self, session_id: str) -> list[str] | None:
        return None

    @abstractmethod
    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        """The title in the agent's store now, as `messages` and `finish` would give it."""

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        """What to write so that the agent shows `title`, as `read_title` will then read it."""
        return title

    def obstacle(self, session: Session) -> str | None:
        """Why a write would be unsafe now. Polled for held titles, so cheap."""
        return None

    @abstractmethod
    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        """Store a `stored_form` in place of `replacing`, which was read from `transcript`.

        Raises Changed to have the checks run again, Unsafe to hold the title, or OSError.
        """


def agent_home(variable: str, default: str) -> Path:
    """The folder that an agent's location variable names, else its usual one in the home."""
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else Path.home() / default


def walk(folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """The paths under `folder` that match one glob pattern for each level."""
    pattern, deeper = patterns[0], patterns[1:]
    names: list[str] = []
    if not any(wildcard in pattern for wildcard in "*?["):
        names = [pattern] if os.path.lexists(folder / pattern) else []
    else:
        with suppress(OSError):
            names = [name for name in os.listdir(folder) if fnmatchcase(name, pattern)]
    for name in names:
        if deeper:
            yield from walk(folder / name, deeper)
        else:
            yield folder / name
