"""The wire models of the requests' params."""

import json
import os
import re
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from title_lsp.app.filters import Filters
from title_lsp.app.titles.rename_args import Typed, Wish, parse_args
from title_lsp.errors import Failure
from title_lsp.results import LONGEST_QUERY, MOST_ROWS
from title_lsp.session import FedMessage


def _check_new_id(session_id: str) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9._-]{0,127}", session_id) or session_id == "latest":
        raise ValueError("must match [a-z0-9][a-z0-9._-]{0,127} and not be 'latest'")
    return session_id


def _check_folder(cwd: str) -> str:
    if not os.path.isabs(cwd) or "\0" in cwd:
        raise ValueError("must be an absolute path")
    return os.path.normpath(cwd)


def _check_part(part: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(part.get("text", ""), str):
        raise ValueError("text must be a string")
    json.dumps(part, allow_nan=False)  # 1e999 parses, and could not be stored.
    return part


MOST_MESSAGES = 50_000

Limit = Annotated[int, Field(ge=1, le=MOST_ROWS)]
Query = Annotated[str, Field(max_length=LONGEST_QUERY)]
Folder = Annotated[str, Field(max_length=4096), AfterValidator(_check_folder)]
Text = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]


class Params(BaseModel):
    # Building a validator takes time, and most servers see few kinds of request.
    model_config = ConfigDict(alias_generator=to_camel, strict=True, defer_build=True)


class WireMessage(Params):
    role: Literal["user", "assistant", "model", "tool"]
    text: str | None = None
    parts: list[Annotated[dict[str, Any], AfterValidator(_check_part)]] | None = None
    id: str | int | None = None
    regenerated: bool = False

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if (self.text is None) == (self.parts is None):
            raise ValueError("needs exactly one of text and parts")
        if self.regenerated and self.role in ("user", "tool"):
            raise ValueError("only a reply can be regenerated")
        return self

    def fed(self) -> FedMessage:
        return FedMessage(
            "assistant" if self.role == "model" else self.role,
            [{"text": self.text}] if self.parts is None else self.parts,
            None if self.id is None else str(self.id),
            self.regenerated,
        )


class TurnParams(Params):
    session_id: Annotated[str, AfterValidator(_check_new_id)]
    messages: list[WireMessage]
    cwd: Folder | None = None
    interactive: bool = True

    @model_validator(mode="before")
    @classmethod
    def _is_within_limit(cls, raw: Any) -> Any:
        messages = raw.get("messages") if isinstance(raw, dict) else None
        if isinstance(messages, list) and len(messages) > MOST_MESSAGES:
            raise Failure(
                "too_large",
                f"A turn may have {MOST_MESSAGES} messages, and this has {len(messages)}. "
                "Send them in several turns.",
            )
        return raw


class SessionParams(Params):
    session_id: str
    agent: str | None = None


class RenameParams(SessionParams):
    title: str | None = None
    auto: bool = False
    args: str | None = None
    clear: bool = False

    @model_validator(mode="after")
    def _has_one_wish(self) -> Self:
        if (self.title is not None) + self.auto + (self.args is not None) + self.clear != 1:
            raise ValueError("needs exactly one of title, auto: true, args and clear: true")
        return self

    def wish(self) -> Wish:
        if self.clear:
            return "clear"
        if self.title is not None:
            return Typed(self.title)
        return "sentence" if self.args is None else parse_args(self.args)


class ReadParams(SessionParams):
    limit: Limit = 100
    cursor: str | None = None
    steps: bool = False
    start: Annotated[int, Field(ge=0, alias="from")] = 0


class MatchesParams(SessionParams):
    query: Query
    filter_words: bool = False


class MarkParams(SessionParams):
    pinned: bool | None = None
    hidden: bool | None = None


class ExportParams(SessionParams):
    format: Literal["markdown", "html", "json"] = "markdown"


class ResumeParams(SessionParams):
    cwd: Folder | None = None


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


class ScopedParams(Params):
    scope: Literal["workspace", "all"] = "workspace"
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
    line: Annotated[int, Field(ge=0, lt=2**31)]
    character: Annotated[int, Field(ge=0, lt=2**31)]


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
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'params'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors(include_input=False, include_url=False)[:5]
        ]
        raise Failure("invalid_params", "; ".join(faults) + ".") from None
