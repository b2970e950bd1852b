"""What title-lsp needs of an agent's store. Nothing outside this package knows a format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from title_lsp.session import Entry, Handle, Status, Summary, Title

Ref = str
"""Where a source keeps one session. Others only store it and hand it back."""


class Gone(Exception):
    """The store is sure that it no longer has this."""


class Busy(Exception):
    """It cannot be read now, so what is known of it stays. The message says what and why."""


class Changed(Exception):
    """The store is no longer as it was checked, so nothing was written."""


class Unsafe(Exception):
    """The title cannot go to the agent now, and stays held. The message says why."""


class Polled(NamedTuple):
    """A value that differs whenever the source needs a survey."""

    stamp: object


Watch = Path | Polled
"""A folder to watch with all that is in it, which need not exist, or a stamp."""


class Stale(NamedTuple):
    ref: Ref
    modified: float
    """When it last changed, in epoch seconds, to read the newest first."""


@dataclass
class Survey:
    stale: list[Stale] = field(default_factory=list)
    """What is new, or has another stamp than the known one."""
    gone: list[Ref] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What could not be looked at. That is never `gone`."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many files were passed over unread, by reason."""


class Reading(NamedTuple):
    summary: Summary
    start: int
    """The number of the first of `entries`. Those read before, from that number on, are void."""
    entries: list[Entry]
    cursor: str
    stamp: str | None
    """What `survey` compares. None while there is more to read."""
    modified: float
    torn: bool = False
    """The store ends in half a record, so a writer may be at work."""
    size: int = 0
    """How many bytes the session takes, where a store can tell."""


class TitleScan(NamedTuple):
    title: Title | None
    complete: bool = True
    """False if a limit ended the scan, so that a title, or a stronger one, may lie further back."""


class Launch(NamedTuple):
    argv: list[str]
    env: Mapping[str, str] = {}
    """What points the agent at the session's home, if that is not its usual one."""


class TitleStore(ABC):
    """The place where the agent's own picker finds a title."""

    can_clear = False
    is_slow = False
    """A write starts another program, so a command that only reads must not wait for one."""

    @abstractmethod
    def read(self, session: Handle) -> TitleScan:
        """The title there now, as `Source.read` would give it. May raise Gone or Busy."""

    @abstractmethod
    def write(self, session: Handle, title: Title | None, replacing: Title | None) -> None:
        """Store a `stored_form`, or with `can_clear` no title, if `replacing` is still there.

        Raises Changed to have the checks run again, Unsafe to hold the title, Gone or OSError.
        """

    def stored_form(self, title: Title, replacing: Title | None) -> Title:
        """What to write so that the agent shows `title`, as `read` will then give it."""
        return title

    def write_blocker(self, session: Handle) -> str | None:
        """Why a write would be unsafe now. Polled for held titles, so cheap."""
        return None


class Source(ABC):
    """One root of an agent's storage. Making one must not touch the disk more than it has to."""

    name: str
    display_name: str
    root: Path
    """Tells this source from all others. It exists if the agent has been used."""
    titles: TitleStore | None = None
    """None where our titles are local."""
    environment: Mapping[str, str] = {}
    """What points the agent at this home, if that is not its usual one."""
    caveat_elsewhere = ""
    """What a user should know of a launch in another folder than the session's own."""
    newest_copy_wins = False
    """A session may continue in a new file with fewer entries, so the fullest copy is not it."""
    resume_may_delete = False
    """Resuming can make the agent delete the session later, so keep a copy first."""

    @abstractmethod
    def watches(self) -> Sequence[Watch]:
        """Asked every second, so cheap."""

    @abstractmethod
    def survey(self, known: Mapping[Ref, str], changed: Collection[Path] | None) -> Survey:
        """Compare the store with the `known` stamps: all of it, or what a watch saw change.

        `known` is read on demand, so a survey of `changed` must not go through all of it.
        """

    @abstractmethod
    def read(self, ref: Ref, cursor: str | None) -> Reading:
        """Read on from `cursor`, perhaps not to the end. Raises Gone or Busy."""

    @abstractmethod
    def candidates(self, session_id: str) -> Iterable[Ref]:
        """Where this session may be, found without a survey."""

    def stamp(self, ref: Ref) -> str | None:
        """The stamp that `read` would end with, if that is cheaper to tell than to read."""
        return None

    def folder_hint(self, ref: Ref) -> str:
        """The session's folder or its slug, guessed without reading, to index a workspace first."""
        return ""

    def running(self) -> set[str]:
        """The ids of the sessions that are known to be open in the agent."""
        return set()

    def status(self) -> Mapping[str, Status]:
        """What each open session is doing, by id, where the agent records that."""
        return {}

    def launch(self, session: Handle, folder: str) -> Launch | None:
        """What resumes the session when run in `folder`. None if nothing does."""
        return None

    def expiry(self, session: Handle, updated_at: str) -> str | None:
        """When the agent's own clean-up may delete the session. Asked for each row, so cheap."""
        return None

    def files(self, session: Handle) -> Sequence[Path]:
        """What must be put back for the agent to resume the session. Empty if that cannot be."""
        return ()

    def touch(self, session: Handle) -> None:  # noqa: B027
        """Keep the agent from cleaning up again a session whose `files` were just put back."""

    def read_all(self, ref: Ref, earlier: Reading | None = None) -> Reading:
        """The whole session as one reading, going on from an `earlier` whole one."""
        if earlier and earlier.stamp == self.stamp(ref):
            return earlier
        entries, cursor = (list(earlier.entries), earlier.cursor) if earlier else ([], None)
        while True:
            reading = self.read(ref, cursor)
            entries[reading.start :], cursor = reading.entries, reading.cursor
            if reading.stamp is not None:
                return reading._replace(start=0, entries=entries)
