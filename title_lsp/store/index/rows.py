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
    created_at: str = ""
    updated_at: str = ""
    git_branch: str | None = None
    interactive: bool | None = None
    reports_running: bool = False
    archived: bool = False
    kept: bool = False
    """It is our own copy."""
    first_prompt: str | None = None
    title: str | None = None
    source: TitleSource | None = None
    borrowed: bool = False
    """The title is that of another copy."""
    earlier_names: str = ""
    """Typed names that it has had, one on a line."""
    held: bool = False
    """The title is held or local."""
    guessed: bool = False
    """The title is a guess of ours."""
    pending: bool = False
    """The title is held, so it is meant to reach the agent."""
    pinned: bool = False
    hidden: bool = False

    @property
    def handle(self) -> Handle:
        return Handle(self.agent, self.session_id or "", self.root, self.ref, self.cwd)

    @property
    def key(self) -> Key:
        return Key(self.agent, self.session_id or "")

    @property
    def shown_title(self) -> Title | None:
        return Title(self.title, self.source) if self.title else None

    @property
    def rank(self) -> tuple[bool, str, str]:
        """Of the copies of a session, the highest counts."""
        return not self.kept, self.updated_at, self.ref


ROW_COLUMNS = ", ".join(Row._fields)


class Stored(NamedTuple):
    row: Row
    number: int
    revision: int
    stamp: str
    ledger_revision: int
    cursor: str


class Update(NamedTuple):
    """One read of a session. It is saved only if `basis` is still what the index holds."""

    basis: Stored | None
    row: Row
    stamp: str
    ledger_revision: int
    cursor: str
    start: int
    """The number of the first of `entries`. Those stored from that number on are void."""
    entries: list[tuple[EntryRole, str]]
    """As safe text, with secrets masked. Plain tuples are quick to pass between processes."""
    replied_at: str | None
    """The time of the last reply among `entries`."""
    modified: float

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
    appeared: bool
    retitled: bool
    removed: bool
    replied_at: str | None
    modified: float


class Position(NamedTuple):
    """A place in the log of changes. A rebuilt index is a new generation."""

    generation: str
    sequence: int
