"""What goes to a model and what comes back, in no wire format's terms."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Json = Mapping[str, Any]
Mode = Literal["function", "schema", "text"]

FUNCTION_NAME = "set_title"
FUNCTION_DESCRIPTION = "Record the title of the conversation."
# Bare on purpose: some endpoints refuse length limits, and Gemini `additionalProperties`.
SCHEMA: Json = {
    "type": "object",
    "properties": {"title": {"type": "string"}},
    "required": ["title"],
}
CLOSED_SCHEMA: Json = {**SCHEMA, "additionalProperties": False}


class Prompt(NamedTuple):
    instructions: str
    excerpt: str
    examples: tuple[tuple[str, str], ...] = ()
    """Pairs of an excerpt and its answer, sent as earlier turns."""

    def turns(self, model_role: str = "assistant") -> list[tuple[str, str]]:
        turns = []
        for excerpt, answer in self.examples:
            turns += [("user", excerpt), (model_role, answer)]
        return [*turns, ("user", self.excerpt)]


class Shape(NamedTuple):
    """The parts of a request that one endpoint or another refuses."""

    mode: Mode
    limit_field: str
    max_tokens: int
    temperature: float | None
    thinking: tuple[Json, ...]
    """Ways to keep reasoning short that are not yet refused. The first is sent."""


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
    """The model refused, or a content filter stepped in."""


def dig(value: object, *path: str | int) -> Any:
    """Follow a path through JSON of any shape. None where it leads nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def joined_text(parts: list[dict[str, Any]]) -> str:
    return "".join(part["text"] for part in parts if isinstance(part.get("text"), str))


def merged(body: Json, extra: Json) -> Json:
    """Lay `extra` over `body`. Objects merge, and a null takes a field away."""
    result = dict(body)
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, Mapping) and isinstance(result.get(name), Mapping):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result
