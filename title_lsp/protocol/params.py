"""The params of each request. Loads pydantic, so only servers import this."""

import json
import os
import re
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from title_lsp.errors import Failure
from title_lsp.protocol.results import MAX_QUERY, MAX_ROWS
from title_lsp.session import FedMessage

MAX_MESSAGES = 50_000
MAX_SESSIONS = 50_000


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def _absolute(path: str) -> str:
    if not os.path.isabs(path):
        raise ValueError("must be an absolute path")
    return os.path.normpath(path)


Limit = Annotated[int, Field(ge=1, le=MAX_ROWS)]
Query = Annotated[str, Field(max_length=MAX_QUERY)]
Text = Annotated[str, Field(max_length=4096), AfterValidator(_without_nul)]
AbsolutePath = Annotated[Text, AfterValidator(_absolute)]
Index = Annotated[int, Field(ge=0, lt=2**31)]


class Params(BaseModel):
    # Each model is compiled on first use, which keeps that time out of the server's start.
    model_config = ConfigDict(
        strict=True, alias_generator=to_camel, hide_input_in_errors=True, defer_build=True
    )


class NoParams(Params):
    pass


class TurnMessage(Params):
    """Has exactly one of `text` and `parts`."""

    role: Literal["user", "assistant", "model", "tool"]
    text: str | None = None
    parts: list[dict[str, Any]] | None = None
    """In the Gemini API's form."""
    id: str | int | None = None
    """A message whose id is already stored is skipped."""
    regenerated: bool = False
    """This reply replaces the last one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.text is None) == (self.parts is None):
            raise ValueError("needs exactly one of text and parts")
        if self.regenerated and self.role in ("user", "tool"):
            raise ValueError("only a reply can be regenerated")
        for number, part in enumerate(self.parts or ()):
            if not isinstance(part.get("text", ""), str):
                raise ValueError(f"parts.{number}: text must be a string")
            json.dumps(part, allow_nan=False)  # 1e999 parses as infinity, which cannot be stored.
        return self

    def fed(self) -> FedMessage:
        return FedMessage(
            "assistant" if self.role == "model" else self.role,
            [{"text": self.text}] if self.parts is None else self.parts,
            None if self.id is None else str(self.id),
            self.regenerated,
        )


class TurnParams(Params):
    session_id: str
    messages: list[TurnMessage]
    cwd: AbsolutePath | None = None
    interactive: bool = True

    @field_validator("session_id")
    @classmethod
    def _check_id(cls, value: str) -> str:
        if value == "latest" or not re.fullmatch("[a-z0-9][a-z0-9._-]{0,127}", value):
            raise ValueError("must match [a-z0-9][a-z0-9._-]{0,127} and not be 'latest'")
        return value

    @field_validator("messages", mode="before")
    @classmethod
    def _check_length(cls, value: object) -> object:
        if isinstance(value, list) and len(value) > MAX_MESSAGES:
            raise Failure(
                "too_large",
                f"A turn may have {MAX_MESSAGES} messages, and this has {len(value)}. "
                "Send them in several turns.",
            )
        return value


class SessionParams(Params):
    session_id: str
    agent: str | None = None
    """Needed only when two agents use the same id."""


Sessions = Annotated[list[SessionParams], Field(max_length=MAX_SESSIONS)]


class RenameParams(SessionParams):
    """Has exactly one of `title`, `auto`, `args` and `clear`."""

    title: str | None = None
    auto: bool = False
    args: str | None = None
    """The text after `/rename`."""
    clear: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [self.title is not None, self.auto, self.args is not None, self.clear]
        if given.count(True) != 1:
            raise ValueError("needs exactly one of title, auto: true, args and clear: true")
        return self


class ReadParams(SessionParams):
    limit: Limit = 100
    cursor: str | None = None
    steps: bool = False
    start: Annotated[int, Field(ge=0, alias="from")] = 0
    """The number of the first entry to read."""


class MatchesParams(SessionParams):
    query: Query
    filter_words: bool = False


class MarkParams(SessionParams):
    pinned: bool | None = None
    hidden: bool | None = None


class MarkAllParams(Params):
    sessions: Sessions
    pinned: bool | None = None
    hidden: bool | None = None


class ExportParams(SessionParams):
    format: Literal["markdown", "html", "json"] = "markdown"


class ResumeParams(SessionParams):
    cwd: AbsolutePath | None = None
    """A folder to use in place of the session's."""
    fork: bool = False


class ContinueParams(SessionParams):
    into: str
    """The agent to start."""
    cwd: AbsolutePath | None = None


class UndoParams(Params):
    change: str | None = None
    """Take back this change and nothing else."""
    session_id: str | None = None
    agent: str | None = None
    run: bool = False
    """Take back the last title-all run."""


class RedoParams(Params):
    change: str | None = None
    """Make this change again. Default: the one that was undone last."""


class SetModelParams(Params):
    fast_model: str
    base_url: str | None = None
    api_key_env: str | None = None


class TrialParams(Params):
    fast_model: str | None = None
    base_url: str | None = None
    api_key: str | None = None
    api_key_env: str | None = None
    extra_body: dict[str, Any] | None = None


class FilterParams(Params):
    scope: Literal["workspace", "all"] = "workspace"
    agents: list[str] | None = None
    folder: Text | None = None
    branch: Text | None = None
    since: Text | None = None
    until: Text | None = None
    file: Text | None = None
    """Sessions that changed this file: a path, or its last parts."""
    commit: Text | None = None
    """The session that made this commit: 7 or more characters of its hash."""
    kinds: Annotated[
        list[Literal["untitled", "stale", "short", "waiting"]] | None, Field(alias="is")
    ] = None
    headless: bool | None = None
    """False leaves headless runs out."""
    hidden: bool = False
    """True takes the hidden sessions instead."""
    pinned: bool | None = None


class ListParams(FilterParams):
    query: Query = ""
    limit: Limit = 100
    cursor: str | None = None
    pinned_first: bool = False


class SearchParams(ListParams):
    filter_words: bool = False
    """Read words such as `agent:codex` in the query as filters."""
    reword: bool = False
    """Send the query to the fast model, and also search its wordings."""


class BlameParams(Params):
    path: AbsolutePath
    line: Annotated[int, Field(ge=1, lt=2**31)]
    """Counted from 1."""
    contents: str | None = None
    """The editor's text, if it has unsaved changes."""


class TitleAllParams(FilterParams):
    sessions: Sessions | None = None
    """Only these sessions, in whichever project."""
    limit: Limit | None = None
    redo: bool = False
    """Also replace the auto titles that title-lsp made unasked."""
    stale: bool = False
    """Also replace stale auto titles."""
    dry_run: bool = False
    change: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{16,64}$")] | None = None
    """A new id for the run, such as a UUID, so that it can be undone even if no result comes."""


# The parts of standard LSP params that we read.


class SymbolParams(Params):
    query: Query = ""


class Document(Params):
    uri: Text


class DocumentParams(Params):
    text_document: Document


class Position(Params):
    line: Index
    character: Index


class PositionParams(DocumentParams):
    position: Position


class NewNameParams(DocumentParams):
    new_name: str


P = TypeVar("P", bound=Params)


def read_params(model: type[P], raw: object) -> P:
    """Null counts as absent, and so does the `[]` that Lua sends for an empty table."""
    if isinstance(raw, dict):
        raw = {name: value for name, value in raw.items() if value is not None}
    try:
        return model.model_validate({} if raw is None or raw == [] else raw)
    except ValidationError as invalid:
        # The message names the field and never quotes its value, which may be a key.
        error = invalid.errors(include_input=False)[0]
        field = ".".join(map(str, error["loc"])) or "params"
        problem = error["msg"].removeprefix("Value error, ")
        if error["type"] == "model_type":
            problem = "must be an object"
        raise Failure("invalid_params", f"{field}: {problem}.") from None
