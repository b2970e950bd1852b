"""What title-lsp needs of an agent's store. Nothing outside this package knows a format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import IO, NamedTuple

from title_lsp.agents.table import AGENTS, AgentInfo
from title_lsp.session import Entry, Handle, Status, Summary, Title
from title_lsp.system.files import open_regular

Ref = str
"""Where a source keeps one session. Other code only stores it and passes it back."""

# The usual reasons in `Summary.skipped`.
UNKNOWN_FORMAT = "an unknown format"
NO_PROMPT = "no prompt"
SUBAGENT = "a subagent's run"
COPY = "a copy of another file"


class Gone(Exception):
    """The store is sure that the session no longer exists."""


class Busy(Exception):
    """The session cannot be read now, so its row stays as it is. The message says why."""


class Changed(Exception):
    """The store changed after it was checked, so nothing was written."""


class Unsafe(Exception):
    """The title cannot go to the agent now, and stays held. The message says why."""


class Polled(NamedTuple):
    """A value that changes whenever the source needs a survey."""

    stamp: object


Watch = Path | Polled
"""A folder to watch recursively, which need not exist, or a stamp to poll."""


class Stale(NamedTuple):
    ref: Ref
    modified: float
    """When it last changed, in epoch seconds, so that the newest is read first."""


@dataclass
class Survey:
    stale: list[Stale] = field(default_factory=list)
    """The sessions that are new, or whose stamp changed."""
    gone: list[Ref] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Errors for what could not be checked. Those sessions are never in `gone`."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many files were skipped without being read, by reason."""


class Reading(NamedTuple):
    summary: Summary
    start: int
    """The number of the first of `entries`. They replace any earlier ones from that number on."""
    entries: list[Entry]
    cursor: str
    stamp: str | None
    """What `survey` compares. None while there is more to read."""
    modified: float
    torn: bool = False
    """The store ends in a partial record, so the agent may be writing it."""
    size: int = 0
    """The session's size in bytes, if the store can tell."""


class TitleScan(NamedTuple):
    title: Title | None
    complete: bool = True
    """False if the scan hit a limit, so there may be another title further back."""


class Launch(NamedTuple):
    argv: list[str]
    env: Mapping[str, str] = {}


class TitleStore(ABC):
    """The place where the agent's own picker finds a title."""

    can_clear = False
    is_slow = False
    """A write starts another program, so a command that only reads must not wait for one."""

    @abstractmethod
    def read(self, session: Handle) -> TitleScan:
        """The current title, as `Source.read` would give it. May raise Gone or Busy."""

    @abstractmethod
    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        """Store a `stored_form`, or clear the title, if the current title is still `replacing`.

        Raises Changed to have the checks run again, Unsafe to hold the title, Gone or OSError.
        """

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        """What to write so that the agent shows `title`. `read` returns it in this form."""
        return title

    def write_blocker(self, session: Handle) -> str | None:
        """Why a write would be unsafe now. It is polled for held titles, so keep it cheap."""
        return None


class Source(ABC):
    """One root of an agent's storage. Every command creates them all, so keep that cheap."""

    name: str
    root: Path
    """Identifies this source. It exists if the agent has been used."""
    environment: Mapping[str, str] = MappingProxyType({})
    """The variables that point the agent at this home, if it is not the usual one."""
    titles: TitleStore | None = None
    """None where our titles are local."""
    caveat_elsewhere = ""
    """What a user should know about resuming outside the session's own folder."""
    resume_may_delete = False
    """Resuming can make the agent delete the session later, so keep a copy first."""
    newest_copy_wins = False
    """A session may continue in a new file with fewer entries, so show that one."""

    @property
    def info(self) -> AgentInfo:
        return AGENTS[self.name]

    @cached_property
    def display_name(self) -> str:
        return self.info.display_name

    @abstractmethod
    def watches(self) -> Sequence[Watch]:
        """Called every second, so keep it cheap."""

    @abstractmethod
    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        """Compare the store with the `known` stamps: all of it, or only the `changed` paths.

        `known` is loaded on demand, so a survey of `changed` must not iterate over it.
        """

    @abstractmethod
    def read(self, ref: Ref, cursor: str | None) -> Reading:
        """Continue from `cursor`, perhaps not to the end. Raises Gone or Busy."""

    @abstractmethod
    def candidates(self, session_id: str) -> Iterable[Ref]:
        """Where this session may be, found without a survey."""

    def stamp(self, ref: Ref) -> str | None:
        """The stamp that `read` would end with, if that is cheaper to get than to read."""
        return None

    def folder_hint(self, ref: Ref) -> str:
        """A guess at the session's folder or its slug, so that a workspace is indexed first."""
        return ""

    def running(self) -> set[str]:
        """The ids of the sessions that are known to be open in the agent."""
        return set()

    def status(self) -> Mapping[str, Status]:
        """What each open session is doing, by id, where the agent records that."""
        return {}

    def launch(self, session: Handle, folder: str, fork: bool = False) -> Launch | None:
        """The command that resumes or forks the session in `folder`, or None if none does."""
        return None

    def launch_with(self, target: str, fork: bool, *more: str) -> Launch | None:
        """For `launch`: the command in the agent's row, with `target` for the session."""
        arguments = self.info.fork if fork else self.info.resume
        argv = [*self.info.command(arguments, target), *more]
        return Launch(argv, self.environment) if arguments else None

    def expiry(self, session: Handle, updated_at: str, retention: str = "") -> str | None:
        """When the agent's own clean-up may delete the session. Called for each row shown.

        `retention` is that of its `Summary`.
        """
        return None

    def files(self, session: Handle) -> Sequence[Path]:
        """The files that a resume needs, transcript first. Empty if they cannot be restored."""
        return ()

    def prepare_resume(self, session: Handle) -> None:  # noqa: B027
        """Write whatever the agent needs in order to find the session. May raise OSError."""

    def open_file(self, name: str) -> IO[bytes]:
        """The bytes to keep of one of `files`. Raises Gone, Busy or OSError."""
        return open(name, "rb", opener=open_regular)

    def touch(self, session: Handle) -> None:  # noqa: B027
        """Make a restored session look recent, so that the agent does not delete it again."""

    def read_all(self, ref: Ref, earlier: Reading | None = None) -> Reading:
        """The whole session as one reading, continuing from an `earlier` whole one."""
        if earlier and earlier.stamp == self.stamp(ref):
            return earlier
        entries, cursor = (list(earlier.entries), earlier.cursor) if earlier else ([], None)
        while True:
            reading = self.read(ref, cursor)
            entries[reading.start :], cursor = reading.entries, reading.cursor
            if reading.stamp is not None:
                return reading._replace(start=0, entries=entries)
