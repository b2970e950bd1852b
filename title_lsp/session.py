"""The plain values that every layer shares."""

import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
"""Matches every agent's ids. A match is safe as a file name and as a command argument."""

Role = Literal["user", "assistant"]
StepRole = Literal["command", "file", "error", "commit"]
EntryRole = Literal[Role, StepRole]
TitleSource = Literal["auto", "manual"]
Status = Literal["working", "waiting", "idle"]


class Message(NamedTuple):
    """Visible dialog: what the user typed or the assistant said."""

    role: Role
    text: str


class Entry(NamedTuple):
    """A message, or a step: a command, a file that was used, a tool's error, or a commit.

    A commit's text is `HASH subject`. A file's is its path, which may be relative.
    """

    role: EntryRole
    text: str
    time: str | None = None
    changed: bool = False
    """True for a `file` step that changed the file."""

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


@dataclass
class Summary:
    """What a store says of a session, besides its entries."""

    session_id: str | None
    """None for what is no session, such as a subagent's run. `skipped` then says why."""
    path: str
    """The file to show a user."""
    cwd: str | None = None
    git_branch: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    interactive: bool | None = None
    title: Title | None = None
    titles: tuple[Title, ...] | None = None
    """Each title that it has shown, in order, if the store keeps them. A clear has no text."""
    title_asked: bool = False
    """Since the last typed name, the user asked the agent for an auto title."""
    reports_running: bool = False
    """Whether it would be in `running` if it were open."""
    archived: bool = False
    retention: str = ""
    """Names the agent's clean-up rule for this session, if it has more than one."""
    skipped: str | None = None
    kept: bool = False
    """It is our own copy of a session that the agent has deleted."""
    fork_of: str | None = None
    """The id of the session that this one was forked from, in the same agent."""
    fork_start: int = 0
    """The number of the first entry that a fork did not inherit."""
    title_entry: int | None = None
    """How many entries there were when the present auto title first appeared, if that is known."""

    @property
    def own_title(self) -> Title | None:
        """`title`, unless it is an auto title that a fork copied from its parent."""
        is_auto = self.title is not None and self.title.source == "auto"
        is_copied = (
            self.fork_of and self.title_entry is not None and self.title_entry <= self.fork_start
        )
        return None if is_auto and is_copied else self.title
