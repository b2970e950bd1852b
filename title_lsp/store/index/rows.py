"""The values that go into the index and come out of it."""

from typing import NamedTuple

from title_lsp.session import EntryRole, Handle, Key, Title, TitleSource


class Row(NamedTuple):
    """One stored copy of a session, as lists show it."""

    root: str
    ref: str
    agent: str
    session_id: str | None = None
    listed: bool = False
    skipped: str | None = None
    """Why it is not listed."""
    path: str = ""
    cwd: str = ""
    folder: str = ""
    """`cwd` in the form that workspaces are compared in."""
    repository: str = ""
    """See `workspace.repository_of`."""
    folder_text: str = ""
    """The folder and the repository without case, on two lines."""
    created_at: str = ""
    updated_at: str = ""
    git_branch: str | None = None
    interactive: bool | None = None
    reports_running: bool = False
    archived: bool = False
    retention: str = ""
    kept: bool = False
    """It is read from our kept copy, not from the agent's store."""
    fullness: int = 0
    """The number of entries, or 0 in a source whose newest copy wins."""
    turns: int = 0
    """The number of the user's messages."""
    fork_of: str | None = None
    fork_start: int = 0
    continued_agent: str | None = None
    continued_id: str | None = None
    """These two name the session whose brief this one was started with."""
    first_prompt: str | None = None
    title: str | None = None
    source: TitleSource | None = None
    borrowed: bool = False
    """The title is that of another copy."""
    earlier_names: str = ""
    """Typed names that it has had, one per line."""
    held: bool = False
    """The title is waiting for the agent to take it."""
    local: bool = False
    """The title will never go to the agent."""
    guessed: bool = False
    """The title is an auto title that we made without being asked."""
    stale: bool = False
    pinned: bool = False
    hidden: bool = False

    @property
    def handle(self) -> Handle:
        return Handle(self.agent, self.session_id or "", self.root, self.ref, self.cwd)

    @property
    def key(self) -> Key:
        return Key(self.agent, self.session_id or "")

    @property
    def place(self) -> "Place":
        return self.root, self.ref

    @property
    def shown_title(self) -> Title | None:
        return Title(self.title, self.source) if self.title else None

    @property
    def unwritten(self) -> bool:
        """The title is held or local. The protocol calls both `held`."""
        return bool(self.held or self.local)

    @property
    def rank(self) -> tuple[bool, int, str, str, str]:
        """The copy with the highest rank is shown. A kept copy is listed only when needed."""
        return self.kept, self.fullness, self.updated_at, self.ref, self.root


ROW_COLUMNS = ", ".join(Row._fields)

Place = tuple[str, str]
"""A source's root, and a ref in it."""

Event = tuple[int, EntryRole, str | None, str | None, str | None]
"""An entry's number, role and time. A changed file or a commit also has a text and a key."""


class Stored(NamedTuple):
    row: Row
    number: int
    revision: int
    stamp: str
    ledger_revision: int
    cursor: str
    prompts: bytes
    """The entry numbers of the user's messages, as a packed array."""


class Update(NamedTuple):
    """One read of a session. It is saved only if `basis` is still what the index holds."""

    basis: Stored | None
    row: Row
    stamp: str
    ledger_revision: int
    cursor: str
    start: int
    """The number of the first of `entries`. They replace all stored ones from that number on."""
    entries: list[tuple[EntryRole, str]]
    """As safe text, with secrets masked. Plain tuples are quick to pass between processes."""
    replied_at: str | None
    """The time of the last reply among `entries`."""
    modified: float
    events: tuple[Event, ...] = ()
    prompts: bytes = b""

    @property
    def size(self) -> int:
        return sum([len(text) for _, text in self.entries])

    def is_current(self) -> bool:
        """Whether saving would change nothing."""
        basis = self.basis
        saved = basis and (basis.row, basis.stamp, basis.ledger_revision, basis.cursor)
        return saved == (self.row, self.stamp, self.ledger_revision, self.cursor)


class Change(NamedTuple):
    sequence: int
    agent: str
    session_id: str | None
    root: str
    ref: str
    cwd: str
    title: str | None
    source: TitleSource | None
    held: bool
    """Held or local, as in the protocol."""
    appeared: bool
    retitled: bool
    removed: bool
    replied_at: str | None
    modified: float


class Position(NamedTuple):
    """A position in the log of changes. A rebuilt index has a new generation."""

    generation: str
    sequence: int
