"""Tells which agent this process runs in, by the variables that agents give their commands."""

import os
from typing import NamedTuple

_SESSION_VARIABLES = {
    "QWEN_CODE_SESSION_ID": "qwen",
    "CLAUDE_CODE_SESSION_ID": "claude",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_SESSION_ID": "gemini",
    "OPENCODE_SESSION_ID": "opencode",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "PI_SESSION_ID": "pi",
}
# These name the agent, but not the session.
_MARKERS = {
    "QWEN_CODE": "qwen",
    "CLAUDECODE": "claude",
    "GEMINI_CLI": "gemini",
    "OPENCODE_PID": "opencode",
    "OPENCODE": "opencode",
    "PI_CODING_AGENT": "pi",
}
_VARIABLES = _SESSION_VARIABLES | _MARKERS


class Surrounding(NamedTuple):
    agent: str
    session_id: str | None
    started: float | None = None
    """When the agent's process started, in epoch seconds, if that had to be looked up."""


def innermost_agent() -> Surrounding | None:
    """None outside an agent, and inside several whose order cannot be told."""
    given = {name: value for name in _VARIABLES if (value := os.environ.get(name))}
    agents, started = {_VARIABLES[name] for name in given}, None
    if len(agents) > 1 or (given and given.keys().isdisjoint(_SESSION_VARIABLES)):
        last, started = _set_last(given)
        agents = last or agents
    if len(agents) != 1:
        return None
    ids = (given.get(name) for name, agent in _SESSION_VARIABLES.items() if agent in agents)
    return Surrounding(next(iter(agents)), next(ids, None), started)


def _set_last(given: dict[str, str]) -> tuple[set[str], float | None]:
    """An agent passes on what it inherited, so the nearest process to lack a variable set it."""
    import psutil

    try:
        for parent in psutil.Process().parents():
            theirs = parent.environ()
            if agents := {_VARIABLES[name] for name in given if theirs.get(name) != given[name]}:
                return agents, parent.create_time()
    except psutil.Error:
        pass
    return set(), None
