"""A request to an endpoint and its reply, independent of the wire format."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from title_lsp.providers.prompt import Form, Json

Mode = Literal["function", "schema", "text"]


class Shape(NamedTuple):
    """The parts of a request that one endpoint or another refuses."""

    mode: Mode
    limit_field: str
    reasoning_tokens: int
    """The token limit for a model whose reasoning cannot be turned off, else 0."""
    temperature: float | None
    thinking: tuple[Json, ...]
    """Ways to keep reasoning short that are not yet refused. The first is sent."""

    def limit(self, form: Form) -> Json:
        return {self.limit_field: max(form.max_tokens, self.reasoning_tokens)}


class Request(NamedTuple):
    path: str
    """What follows the path of the base URL."""
    headers: dict[str, str]
    body: Json
    """Empty for a GET."""


class Reply(NamedTuple):
    arguments: object = None
    """Those of the function call, if there was one: an object, or JSON text."""
    text: str = ""
    """Visible text. Reasoning that the format marks as such is left out."""
    cut_off: bool = False
    declined: bool = False
    """The model refused, or a content filter blocked the reply."""


def joined_text(parts: list[dict[str, Any]]) -> str:
    return "".join(part["text"] for part in parts if isinstance(part.get("text"), str))


def merged(body: Json, extra: Json) -> Json:
    """Merge `extra` into a copy of `body`, recursively. A null removes a field."""
    result = dict(body)
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, Mapping) and isinstance(result.get(name), Mapping):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result
