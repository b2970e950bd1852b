"""The plain values that every layer shares."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
"""Any agent's ids: each is safe as a file's name and as a command's argument."""

Role = Literal["user", "assistant"]
TitleSource = Literal["auto", "manual"]


class Message(NamedTuple):
    """Visible dialog: what the user typed or the assistant said."""

    role: Role
    text: str


class Title(NamedTuple):
    """A title and its source, which always come from one record."""

    text: str
    source: TitleSource | None


class Session(NamedTuple):
    """Which session, and where it is kept."""

    agent: str
    id: str
    path: Path
    cwd: str
