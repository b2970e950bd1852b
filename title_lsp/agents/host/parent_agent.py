"""Tells which agent this process runs in, by the variables that agents give their commands."""

import os
from contextlib import suppress
from typing import NamedTuple

from title_lsp.agents.table import AGENTS

_VARIABLES = {name: row.name for row in AGENTS.values() for name in row.session_variables}


class ParentAgent(NamedTuple):
    agent: str
    session_id: str | None
    started: float | None = None
    """When the agent's process started, in epoch seconds, if that had to be looked up."""


def innermost_agent() -> ParentAgent | None:
    """None outside an agent, and inside several whose order is unknown."""
    given = {name: value for name in _VARIABLES if (value := os.environ.get(name))}
    agents, started = {_VARIABLES[name] for name in given}, None
    if len(agents) > 1 or any(AGENTS[name].id_variable not in given for name in agents):
        last, started = _set_last(given)
        agents = last or agents
    if "kilo" in agents:
        # Kilo is built on opencode, and still sets its variable.
        agents.discard("opencode")
    if len(agents) != 1:
        return None
    name = agents.pop()
    return ParentAgent(name, given.get(AGENTS[name].id_variable), started)


def _set_last(given: dict[str, str]) -> tuple[set[str], float | None]:
    """Variables are inherited, so the nearest ancestor that lacks one is the one that set it."""
    import psutil

    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            # macOS hides the environment of its own shells. It comes back empty, or is refused.
            if not (theirs := parent.environ()):
                continue
            if agents := {_VARIABLES[name] for name in given if theirs.get(name) != given[name]}:
                return agents, parent.create_time()
    return set(), None
