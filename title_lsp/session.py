"""The plain values that every layer shares."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
"""Any agent's ids: each is safe as a file's name and as a command's argument."""

Role = Literal["user", "assistant"]
StepRole = Literal["command", "file", "error"]
EntryRole = Literal[Role, StepRole]
TitleSource = Literal["auto", "manual"]


class Message(NamedTuple):
    """Visible dialog: what the user typed or the assistant said."""

    role: Role
    text: str


class Entry(NamedTuple):
    """A message, or a step: a command that was run, a file that was used, or a tool's error."""

    role: EntryRole
    text: str
    time: str | None = None

    @property
    def message(self) -> Message | None:
        role = self.role
        return Message(role, self.text) if role == "user" or role == "assistant" else None


class FedMessage(NamedTuple):
    """A message as an editor sends it, with parts in the Gemini API's form."""

    role: Literal["user", "assistant", "tool"]
    parts: list[dict[str, Any]]
    id: str | None = None
    regenerated: bool = False
    """This reply takes the place of the last one since the user spoke."""


class Title(NamedTuple):
    """A title and its source, which always come from one record."""

    text: str
    source: TitleSource | None


class Session(NamedTuple):
    """A session in a file, as `Agent` is told of it."""

    agent: str
    id: str
    path: Path
    cwd: str


class Key(NamedTuple):
    """Names a session. Two agents may use the same id."""

    agent: str
    id: str


class Handle(NamedTuple):
    """One stored copy of a session."""

    agent: str
    id: str
    root: str
    """Names the source that has it."""
    ref: str
    """Where that source has it, in terms that only the source reads."""
    cwd: str

    @property
    def key(self) -> Key:
        return Key(self.agent, self.id)
