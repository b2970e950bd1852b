"""A possible title, and the kind of clause that it came from."""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    REQUEST = auto()  # Add a login page.
    SEQUEL = auto()  # ... and deploy the site.
    PURPOSE = auto()  # ... to shrink the photos, by caching the prices.
    LOOK = auto()  # Read the spec: mostly a step towards the real request.
    DONE = auto()  # I've added a login page.
    QUESTION = auto()  # Why is the build slow?
    PROBLEM = auto()  # The build fails. The menu should close.
    STATEMENT = auto()  # We use Postgres.
    SUBJECT = auto()  # Dark mode for the editor.


class Candidate(NamedTuple):
    kind: Kind
    text: str
