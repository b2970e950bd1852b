"""What the use cases answer, in the JSON form that the server and the command line both give."""

from typing import Literal, NotRequired, TypedDict

from title_lsp.session import EntryRole, TitleSource

MAX_QUERY = 1000
MAX_ROWS = 1000


class Match(TypedDict):
    entry: NotRequired[int]
    role: EntryRole | Literal["title", "folder", "branch"]
    text: str
    ranges: list[list[int]]
    """Pairs of a start and an end in `text`, in UTF-16 units."""


class SessionRow(TypedDict):
    sessionId: str
    agent: str
    cwd: str
    path: str
    label: str
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    firstPrompt: NotRequired[str]
    gitBranch: NotRequired[str]
    createdAt: str
    updatedAt: str
    held: bool
    heldReason: NotRequired[str]
    running: NotRequired[bool]
    interactive: NotRequired[bool]
    resume: NotRequired[list[str]]
    pinned: NotRequired[bool]
    hidden: NotRequired[bool]
    kept: NotRequired[bool]
    archived: NotRequired[bool]
    expiresAt: NotRequired[str]
    snippet: NotRequired[str]
    matches: NotRequired[list[Match]]


class ListResult(TypedDict):
    sessions: list[SessionRow]
    total: int
    nextCursor: NotRequired[str]
    indexing: bool
    elsewhere: NotRequired[int]
    """For a search of the workspace that finds nothing: the hits in other projects."""


class MatchesResult(TypedDict):
    matches: list[Match]


class DialogMessage(TypedDict):
    role: EntryRole
    text: str
    entry: int
    time: NotRequired[str]


class ReadResult(TypedDict):
    messages: list[DialogMessage]
    nextCursor: NotRequired[str]
    total: NotRequired[int]
    """With `steps`: how many entries there are. They are numbered from 0, with no gap."""


class TurnResult(TypedDict):
    sessionId: str
    titling: str


class PastTitle(TypedDict):
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    at: NotRequired[str]


class RenameResult(TypedDict):
    sessionId: str
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    held: bool
    heldReason: NotRequired[str]
    previous: NotRequired[PastTitle]


class HistoryResult(TypedDict):
    titles: list[PastTitle]


class SessionName(TypedDict):
    sessionId: str
    agent: str


class UndoResult(TypedDict):
    restored: int
    sessions: list[SessionName]
    note: NotRequired[str]


class CloseResult(TypedDict):
    sessionId: str


class ExportResult(TypedDict):
    text: str


class ResumeResult(TypedDict):
    argv: list[str]
    cwd: str
    env: NotRequired[dict[str, str]]
    """Variables to add for a session in another home."""
    note: NotRequired[str]


class FailedSession(SessionName):
    label: str
    message: str


class TitleAllResult(TypedDict):
    untitled: int
    titled: int
    failed: int
    failures: NotRequired[list[FailedSession]]


class ModelResult(TypedDict):
    fastModel: str
    host: NotRequired[str]


class TrialResult(ModelResult):
    title: str
    seconds: float
    sends: str


class AgentInfo(TypedDict):
    name: str
    displayName: str
    titles: Literal["agent", "local"]
    """Whether our titles go to the agent's own store."""


class ProviderInfo(TypedDict):
    name: str
    """A value of `fastModel`. With `needsModel`, `:MODEL` must follow."""
    displayName: str
    kind: Literal["agent", "editor", "local", "hosted", "builtin"]
    sends: str
    needsModel: bool
    needsBaseUrl: bool
    baseUrl: NotRequired[str]
    keyVariable: NotRequired[str]
    installed: NotRequired[bool]
    """For an agent: whether its program is on PATH."""


class BackgroundFailure(TypedDict):
    message: str
    at: str


class DescribeResult(TypedDict):
    agents: list[AgentInfo]
    providers: list[ProviderInfo]
    model: NotRequired[ModelResult]
    sends: str
    """What the model in force is sent, and where."""
    lastFailure: NotRequired[BackgroundFailure]


class TitleChanged(TypedDict):
    sessionId: str
    agent: str
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    held: bool
