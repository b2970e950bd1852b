"""The wire models of the requests' params."""

import json
import os
import re
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from title_lsp.app.sessions.filters import Filters
from title_lsp.app.titles.rename_args import RenameRequest, Typed, parse_args
from title_lsp.errors import Failure
from title_lsp.protocol.results import MAX_QUERY, MAX_ROWS
from title_lsp.session import FedMessage

MOST_MESSAGES = 50_000

Limit = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
Query = Annotated[str, Meta(max_length=MAX_QUERY)]
Folder = Annotated[str, Meta(max_length=4096)]
Text = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00]*$")]
Role = Literal["user", "assistant", "model", "tool"]
Format = Literal["markdown", "html", "json"]
Scope = Literal["workspace", "all"]

_CHOICES = {"role": Role, "format": Format, "scope": Scope}


def _checked_folder(cwd: str | None) -> str | None:
    if cwd is not None and (not os.path.isabs(cwd) or "\0" in cwd):
        raise ValueError("cwd: must be an absolute path")
    return cwd and os.path.normpath(cwd)


class Params(msgspec.Struct, rename="camel"):
    pass


class WireMessage(Params):
    role: Role
    text: str | None = None
    parts: list[dict[str, Any]] | None = None
    id: str | int | None = None
    regenerated: bool = False

    def __post_init__(self) -> None:
        if (self.text is None) == (self.parts is None):
            raise ValueError("needs exactly one of text and parts")
        if self.regenerated and self.role in ("user", "tool"):
            raise ValueError("only a reply can be regenerated")
        for number, part in enumerate(self.parts or ()):
            if not isinstance(part.get("text", ""), str):
                raise ValueError(f"parts.{number}: text must be a string")
            json.dumps(part, allow_nan=False)  # 1e999 parses, and could not be stored.

    def fed(self) -> FedMessage:
        return FedMessage(
            "assistant" if self.role == "model" else self.role,
            [{"text": self.text}] if self.parts is None else self.parts,
            None if self.id is None else str(self.id),
            self.regenerated,
        )


class TurnParams(Params):
    session_id: str
    messages: list[WireMessage]
    cwd: Folder | None = None
    interactive: bool = True

    def __post_init__(self) -> None:
        is_id = re.fullmatch("[a-z0-9][a-z0-9._-]{0,127}", self.session_id)
        if not is_id or self.session_id == "latest":
            raise ValueError("sessionId: must match [a-z0-9][a-z0-9._-]{0,127} and not be 'latest'")
        self.cwd = _checked_folder(self.cwd)


class SessionParams(Params, kw_only=True):
    session_id: str
    agent: str | None = None


class RenameParams(SessionParams):
    title: str | None = None
    auto: bool = False
    args: str | None = None
    clear: bool = False

    def __post_init__(self) -> None:
        if (self.title is not None) + self.auto + (self.args is not None) + self.clear != 1:
            raise ValueError("needs exactly one of title, auto: true, args and clear: true")

    def wish(self) -> RenameRequest:
        if self.clear:
            return "clear"
        if self.title is not None:
            return Typed(self.title)
        return "sentence" if self.args is None else parse_args(self.args)


class ReadParams(SessionParams):
    limit: Limit = 100
    cursor: str | None = None
    steps: bool = False
    start: Annotated[int, Meta(ge=0)] = msgspec.field(default=0, name="from")


class MatchesParams(SessionParams):
    query: Query
    filter_words: bool = False


class MarkParams(SessionParams):
    pinned: bool | None = None
    hidden: bool | None = None


class ExportParams(SessionParams):
    format: Format = "markdown"


class ResumeParams(SessionParams):
    cwd: Folder | None = None

    def __post_init__(self) -> None:
        self.cwd = _checked_folder(self.cwd)


class UndoParams(Params):
    session_id: str | None = None
    agent: str | None = None
    run: bool = False


class TrialParams(Params):
    fast_model: str | None = None
    base_url: str | None = None
    api_key: str | None = None
    api_key_env: str | None = None
    extra_body: dict[str, Any] | None = None

    def settings(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


class ScopedParams(Params):
    scope: Scope = "workspace"
    agents: list[str] | None = None
    folder: Text | None = None
    branch: Text | None = None
    since: Text | None = None
    until: Text | None = None
    headless: bool | None = None
    hidden: bool = False
    pinned: bool | None = None

    def filters(self) -> Filters:
        return Filters(*(getattr(self, name) for name in Filters._fields))


class ListParams(ScopedParams):
    query: Query = ""
    limit: Limit = 100
    cursor: str | None = None
    pinned_first: bool = False


class SearchParams(ListParams):
    filter_words: bool = False


class TitleAllParams(ScopedParams):
    limit: Limit | None = None
    redo: bool = False
    dry_run: bool = False


class KeyParams(Params):
    session_id: str
    agent: str


class SymbolParams(Params):
    query: Query = ""


class Document(Params):
    uri: Text


class DocumentParams(Params):
    text_document: Document


class Position(Params):
    line: Annotated[int, Meta(ge=0, lt=2**31)]
    character: Annotated[int, Meta(ge=0, lt=2**31)]


class PositionParams(DocumentParams):
    position: Position


class NewNameParams(DocumentParams):
    new_name: str


P = TypeVar("P", bound=Params)


def read_params(model: type[P], raw: object) -> P:
    """Null counts as absent, and so does the `[]` that Lua sends for an empty table."""
    if isinstance(raw, dict):
        raw = {name: value for name, value in raw.items() if value is not None}
        if model is TurnParams:
            _check_length(raw.get("messages"))
    try:
        return msgspec.convert({} if raw is None or raw == [] else raw, model)
    except msgspec.ValidationError as error:
        raise Failure("invalid_params", _explained(error)) from None


def _check_length(messages: object) -> None:
    if isinstance(messages, list) and len(messages) > MOST_MESSAGES:
        raise Failure(
            "too_large",
            f"A turn may have {MOST_MESSAGES} messages, and this has {len(messages)}. "
            "Send them in several turns.",
        )


def _explained(error: msgspec.ValidationError) -> str:
    """Starts with the field, as in `messages.0.role`. It quotes no value, which may be a key."""
    fault, at, path = str(error).rpartition(" - at `$")
    names = re.findall(r"\w+", path) if at else []
    if names and names[-1] in _CHOICES:
        fault = f"must be one of {', '.join(get_args(_CHOICES[names[-1]]))}"
    return f"{'.'.join(names)}: {fault}." if names else f"{error}."
