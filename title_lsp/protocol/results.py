"""What the use cases answer, in the JSON form that the server and the command line both give."""

from typing import Literal, NotRequired

# pydantic makes the schema from these, and does not accept typing's own before Python 3.12.
from typing_extensions import TypedDict

from title_lsp.session import EntryRole, TitleSource

MAX_QUERY = 1000
MAX_ROWS = 1000


class Empty(TypedDict):
    pass


class ErrorData(TypedDict):
    """The `data` of an error, and of a `window/showMessage` warning that has a remedy."""

    reason: str
    remedy: NotRequired[str]
    """What to offer: choose_model, choose_folder, choose_session, edit_settings or retry."""
    cause: NotRequired[str]
    """The message without its advice for the command line, to show beside a button."""


class SessionName(TypedDict):
    sessionId: str
    agent: str


class Match(TypedDict):
    entry: NotRequired[int]
    """Absent for a match in the title, folder or branch."""
    role: EntryRole | Literal["title", "folder", "branch"]
    text: str
    ranges: list[list[int]]
    """Pairs of a start and an end in `text`, in UTF-16 units."""
    nth: NotRequired[int]
    """From `session/matches`: how often the marked text occurs earlier in that entry."""


def match_spans(match: Match) -> list[tuple[int, int]]:
    """Its `ranges` as indexes of a Python string."""
    units = match["text"].encode("utf-16-le")

    def index(unit: int) -> int:
        return len(units[: 2 * unit].decode("utf-16-le"))

    return [(index(start), index(end)) for start, end in match["ranges"]]


class SessionRow(SessionName):
    cwd: str
    project: str
    """The repository's name, also for a worktree."""
    projectPath: NotRequired[str]
    """The repository's folder, which tells two projects of one name apart."""
    path: str
    label: str
    """The title, or else a quotation from the session."""
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    stale: NotRequired[bool]
    """The session has grown a lot since it got its auto title."""
    firstPrompt: NotRequired[str]
    gitBranch: NotRequired[str]
    createdAt: str
    updatedAt: str
    turns: int
    """How many messages the user sent."""
    held: bool
    """The title is not in the agent's own store."""
    heldReason: NotRequired[str]
    running: NotRequired[bool]
    status: NotRequired[Literal["working", "waiting", "idle"]]
    """Only where the agent says so."""
    interactive: NotRequired[bool]
    can: list[Literal["resume", "fork", "continue"]]
    forkOf: NotRequired[str]
    """The id of the session that this was forked from."""
    continuedFrom: NotRequired[SessionName]
    """The session whose brief started this one."""
    resume: NotRequired[list[str]]
    pinned: NotRequired[bool]
    hidden: NotRequired[bool]
    kept: NotRequired[bool]
    """It is read from title-lsp's copy, as the agent no longer has all of it."""
    archived: NotRequired[bool]
    expiresAt: NotRequired[str]
    """When the agent's own clean-up may delete the session."""
    snippet: NotRequired[str]
    matches: NotRequired[list[Match]]


def has_typed_title(row: SessionRow) -> bool:
    """A title whose source the agent does not record counts as typed."""
    return "title" in row and row.get("titleSource") != "auto"


class ListResult(TypedDict):
    sessions: list[SessionRow]
    total: int
    nextCursor: NotRequired[str]
    indexing: bool
    """More rows or matches may follow."""
    elsewhere: NotRequired[int]
    """For a search of the workspace that finds nothing: the hits in other projects."""
    hidden: NotRequired[int]
    """For a search that finds nothing: how many hidden sessions match."""
    hint: NotRequired[str]
    """Names the right word for a filter that was not understood."""
    suggestReword: NotRequired[bool]
    """The results are few or weak, and a model could reword the query."""
    queries: NotRequired[list[str]]
    """With `reword`: the wordings that were also searched."""
    rewordedBy: NotRequired[str]
    note: NotRequired[str]


class BlameResult(ListResult):
    """`note` says why, if these are the file's sessions and not the line's."""

    commit: NotRequired[str]


class Commit(TypedDict):
    hash: str
    subject: str


class RecapSession(SessionRow):
    files: list[str]
    """Those changed that day."""
    commits: list[Commit]
    """Those made that day."""


class RecapDay(TypedDict):
    date: str
    sessions: list[RecapSession]


class RecapResult(TypedDict):
    days: list[RecapDay]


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
    """`started`, or the reason why no title is being made."""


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
    change: NotRequired[str]
    """For `session/undo`."""
    note: NotRequired[str]


class MarkResult(SessionRow):
    change: NotRequired[str]
    """For `session/undo`. Absent if nothing changed."""
    note: NotRequired[str]


class MarkAllResult(TypedDict):
    marked: int
    change: NotRequired[str]
    note: NotRequired[str]


class HistoryResult(TypedDict):
    titles: list[PastTitle]


class Marks(TypedDict):
    pinned: NotRequired[bool]
    hidden: NotRequired[bool]


class UndoResult(TypedDict):
    restored: int
    sessions: list[SessionName]
    change: NotRequired[str]
    """The change that was undone or redone."""
    marks: NotRequired[Marks]
    """What the sessions have now, if the change was to marks and not to titles."""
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
    change: NotRequired[str]
    """For `session/undo`. Absent if nothing was titled."""
    calls: NotRequired[int]
    """In a dry run: an estimate of the calls to the model."""
    inputTokens: NotRequired[int]
    """In a dry run: an estimate of the tokens that they send."""
    note: NotRequired[str]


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
    canContinue: NotRequired[bool]
    """It is installed, and can be the `into` of `session/continue`."""


class ProviderInfo(TypedDict):
    name: str
    """A value of `fastModel`. With `needsModel`, `:MODEL` must follow."""
    displayName: str
    kind: Literal["agent", "editor", "local", "hosted", "builtin"]
    sends: str
    host: NotRequired[str]
    """Where text goes, in a few words."""
    needsModel: bool
    needsBaseUrl: bool
    baseUrl: NotRequired[str]
    savedUrl: NotRequired[str]
    """The `baseUrl` that the user last saved for this provider. Offer it before the default."""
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
    offerTitles: NotRequired[bool]
    """No model is set, and the user has not declined the offer to choose one."""


class ChatMessage(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


class CompleteParams(TypedDict):
    model: NotRequired[str]
    messages: list[ChatMessage]


class CompleteResult(TypedDict):
    text: str


class TitleChanged(SessionName):
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    held: bool
