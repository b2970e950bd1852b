"""What the use cases answer, in the JSON form that the server and the command line both give."""

from typing import NotRequired

from typing_extensions import TypedDict

from title_lsp.session import Role, TitleSource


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
    running: NotRequired[bool]
    interactive: NotRequired[bool]
    resume: NotRequired[list[str]]
    snippet: NotRequired[str]


class ListResult(TypedDict):
    sessions: list[SessionRow]
    total: int
    nextCursor: NotRequired[str]
    indexing: bool


class DialogMessage(TypedDict):
    role: Role
    text: str


class ReadResult(TypedDict):
    messages: list[DialogMessage]
    nextCursor: NotRequired[str]


class TurnResult(TypedDict):
    sessionId: str
    titling: str


class RenameResult(TypedDict):
    sessionId: str
    title: str
    titleSource: TitleSource
    held: bool


class CloseResult(TypedDict):
    sessionId: str


class TitleAllResult(TypedDict):
    untitled: int
    titled: int
    failed: int


class ModelResult(TypedDict):
    fastModel: str
    host: NotRequired[str]


class TitleChanged(TypedDict):
    sessionId: str
    agent: str
    title: NotRequired[str]
    titleSource: NotRequired[TitleSource]
    held: bool
