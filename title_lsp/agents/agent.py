"""The base of an agent that appends to one JSONL file for each session."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

from title_lsp.agents.base.layout import Layout, agent_home, walk
from title_lsp.agents.parsing.transcript import Progress, Transcript
from title_lsp.agents.source import TitleScan, Unsafe
from title_lsp.session import Entry, Message, Session, Title

__all__ = ["Agent", "EntryAgent", "Facts", "Rewritten", "TitleScan", "Unsafe", "agent_home", "walk"]

UNKNOWN_FORMAT = "an unknown format"
NO_PROMPT = "no prompt"
SUBAGENT = "a subagent's run"
COPY = "a copy of another file"
_LONG_AGO = "1970-01-01T00:00:00.000Z"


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
    titles: list[Title] | None = None
    """See `Summary` for this and the next three."""
    title_asked: bool = False
    archived: bool = False
    skipped: str | None = None


class Rewritten(Exception):
    """A new record changes dialog that was already read, so reading must start over."""


class Agent(Layout, ABC):
    name: ClassVar[str]
    display_name: ClassVar[str]
    can_clear: ClassVar[bool] = False
    """Whether `write_title` takes a title with no text, and then leaves the session with none."""
    takes_titles: ClassVar[bool] = True
    """False where our titles are local."""
    caveat_elsewhere: ClassVar[str] = ""
    writes_by_program: ClassVar[bool] = False
    archived: ClassVar[bool] = False
    environment: Mapping[str, str] = MappingProxyType({})
    """What points the agent at this home, if it is not the one that it would use anyway."""

    @abstractmethod
    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        """Read from `facts.offset` to about `stop`, updating `facts`. May raise Rewritten."""

    def entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Entry]:
        """As `messages`, with their times. An agent that can tell its steps adds them here."""
        for role, text in self.messages(transcript, facts, stop):
            yield Entry(role, text, facts.updated_at)

    def companions(self) -> Iterable["Agent"]:
        """The same agent at the other roots of this home, such as its archive."""
        return ()

    def finish(self, facts: Facts, beside: Any) -> Facts:
        """A copy of the transcript's facts, with what `beside` gave added."""
        return facts

    def running(self) -> set[str]:
        """The ids of the sessions that are known to be open in the agent."""
        return set()

    def reports_running(self, facts: Facts) -> bool:
        """Whether this session would be in `running` if it were open."""
        return False

    def resume_command(self, session_id: str) -> list[str] | None:
        return None

    def resume_in(self, session: Session, folder: str) -> list[str] | None:
        """The command for `folder`, which may not be the session's. None if it cannot work."""
        return self.resume_command(session.id)

    def expiry(self, session: Session, updated_at: str) -> str | None:
        """See `Source` for this and the next two."""
        return None

    def files(self, session: Session) -> Sequence[Path]:
        return [session.path]

    def touch(self, session: Session) -> None:
        return None

    @abstractmethod
    def read_title(self, transcript: Transcript, session: Session) -> TitleScan:
        """The title in the agent's store now, as `messages` and `finish` would give it."""

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        """What to write so that the agent shows `title`, as `read_title` will then read it."""
        return title

    def write_blocker(self, session: Session) -> str | None:
        """Why a write would be unsafe now. Polled for held titles, so cheap."""
        return None

    @abstractmethod
    def write_title(
        self, transcript: Transcript, session: Session, title: Title, replacing: Title | None
    ) -> None:
        """Store a `stored_form` in place of `replacing`, which was read from `transcript`.

        Raises Changed to have the checks run again, Unsafe to hold the title, or OSError.
        """


class EntryAgent(Agent):
    """An agent that reads steps too, and says why a file gives no row."""

    @abstractmethod
    def read_entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterable[Entry]:
        """See `messages`. For a file that is no session, it sets `facts.skipped`."""

    def entries(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Entry]:
        if facts.offset == 0:
            facts.skipped = UNKNOWN_FORMAT
        for entry in self.read_entries(transcript, facts, stop):
            if entry.role == "user" and facts.skipped in (UNKNOWN_FORMAT, NO_PROMPT):
                facts.skipped = None
            yield entry
        if facts.skipped == UNKNOWN_FORMAT and (facts.created_at or not transcript.size):
            facts.skipped = NO_PROMPT
        if facts.title and facts.session_id and not facts.updated_at:
            # A file with nothing but a title must not count as newer than the conversation.
            others = (p for p in self.candidates(facts.session_id) if p != transcript.path)
            facts.updated_at = _LONG_AGO if any(others) else None

    def messages(self, transcript: Transcript, facts: Facts, stop: int) -> Iterator[Message]:
        entries = self.entries(transcript, facts, stop)
        return (message for entry in entries if (message := entry.message))


def pass_over(transcript: Transcript, facts: Facts, reason: str) -> list[Entry]:
    """Leave the rest of a file that is no session unread."""
    vars(facts).update(vars(Facts(transcript.size, skipped=reason)))
    return []
