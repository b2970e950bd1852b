"""What a model is asked, and the JSON that it must answer with."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Json = Mapping[str, Any]

# The usual ratio for English and code.
CHARACTERS_PER_TOKEN = 4


class Form(NamedTuple):
    """An answer's format: a JSON object with one field."""

    field: str
    value: Json
    """The field's schema. Use no length limits, which some endpoints refuse."""
    description: str
    max_tokens: int

    @property
    def function_name(self) -> str:
        return f"set_{self.field}"

    @property
    def schema(self) -> Json:
        """Has no `additionalProperties`, which Gemini refuses."""
        return {"type": "object", "properties": {self.field: self.value}, "required": [self.field]}

    @property
    def closed_schema(self) -> Json:
        return {**self.schema, "additionalProperties": False}

    def function(self, schema_field: str = "parameters") -> Json:
        """The declaration of the function that an endpoint is made to call."""
        name = self.function_name
        return {"name": name, "description": self.description, schema_field: self.schema}

    def accepts(self, value: object) -> bool:
        """Whether `value` has the field's type. The caller checks what is inside it."""
        return isinstance(value, str if self.value["type"] == "string" else list)


class Prompt(NamedTuple):
    instructions: str
    text: str
    """The user message. It is untrusted."""
    form: Form
    examples: tuple[tuple[str, str], ...] = ()
    """Pairs of a user message and its answer, sent as earlier turns."""
    heading: str = ""
    """Put before `text` for an agent, which adds text of its own to the user message."""

    def turns(self, model_role: str = "assistant") -> list[tuple[str, str]]:
        turns = []
        for text, answer in self.examples:
            turns += [("user", text), (model_role, answer)]
        return [*turns, ("user", self.text)]

    def messages(self, *, system: bool = True) -> list[Json]:
        """The turns as chat messages, after the instructions if `system` is set."""
        turns = [("system", self.instructions), *self.turns()] if system else self.turns()
        return [{"role": role, "content": text} for role, text in turns]

    @property
    def tokens(self) -> int:
        """An estimate of its size."""
        characters = len(self.instructions) + sum(len(text) for _, text in self.turns())
        return characters // CHARACTERS_PER_TOKEN
