"""Registers the MCP server with agents, through each agent's own command."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from title_lsp.agents.table import AGENTS, AgentInfo
from title_lsp.errors import Failure
from title_lsp.masking import mask_secrets
from title_lsp.store.ledger.ledger import Ledger
from title_lsp.system.programs import find_program
from title_lsp.text import safe_line, shorten

MISSING_SDK = (
    "The MCP server needs the mcp package. Install title-lsp again with its extra, as "
    f"title-lsp[mcp], or run: {sys.executable} -m pip install 'mcp>=2.4,<3'"
)
_SERVER = "title-lsp"
_TIMEOUT = 60
# These agents start a server with few variables, so pass on those that set folders.
_STRIP_ENVIRONMENT = ("codex", "copilot")
_OWN_VARIABLES = (
    *("TITLE_LSP_HOME", "TITLE_LSP_AGENTS", "TITLE_LSP_HOMES", "TITLE_LSP_MCP_SCOPE"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
)


class McpAgent(NamedTuple):
    name: str
    display_name: str
    registered: bool
    """Whether `register` added it. A change made in the agent itself is not detected."""


def has_sdk() -> bool:
    return find_spec("mcp") is not None


def mcp_agents(ledger: Ledger, names: Sequence[str] = ()) -> list[McpAgent]:
    """The named agents, or every installed one that can register a server."""
    rows = [_row(name) for name in dict.fromkeys(names)]
    rows = rows or [row for row in AGENTS.values() if row.mcp_add and find_program(row.program)]
    return [McpAgent(r.name, r.display_name, bool(ledger.note(f"mcp {r.name}"))) for r in rows]


def register(ledger: Ledger, name: str) -> None:
    """Replaces an earlier registration."""
    row = _row(name)
    command = row.command(row.mcp_add, _SERVER)
    if name in _STRIP_ENVIRONMENT:
        moved = {*_OWN_VARIABLES, *(v for each in AGENTS.values() for v in each.home_variables)}
        values = (f"{each}={os.environ[each]}" for each in sorted(moved) if os.environ.get(each))
        command[-1:-1] = [word for value in values for word in ("--env", value)]
    _run(row.command(row.mcp_remove, _SERVER))  # Some agents refuse a name that they have.
    if problem := _run([*command, _own_program(), "mcp"]):
        ledger.set_note(f"mcp {name}", None)
        raise Failure("write_failed", f"{row.display_name} did not add the server: {problem}")
    ledger.set_note(f"mcp {name}", True)


def unregister(ledger: Ledger, name: str) -> None:
    row = _row(name)
    problem = _run(row.command(row.mcp_remove, _SERVER)) or ""
    is_absent = any(words in problem.lower() for words in ("not found", "mcp server named"))
    if problem and not is_absent:
        raise Failure("write_failed", f"{row.display_name} did not remove the server: {problem}")
    ledger.set_note(f"mcp {name}", None)


def _row(name: str) -> AgentInfo:
    row = AGENTS.get(name)
    if not (row and row.mcp_add):
        names = ", ".join(each.name for each in AGENTS.values() if each.mcp_add)
        cause = f"title-lsp can register with {names}, but not with {name[:40]!a}."
        advice = f"In another agent, add a stdio server with the command: {_own_program()} mcp"
        raise Failure("invalid_params", cause, advice=advice)
    if not find_program(row.program):
        raise Failure("aborted", f"{row.program} is not on PATH. Install {row.display_name} first.")
    return row


def _own_program() -> str:
    """An absolute path, as an agent that an editor starts may have another PATH."""
    script = Path(sysconfig.get_path("scripts"), f"title-lsp{sysconfig.get_config_var('EXE')}")
    return str(script) if script.is_file() else find_program("title-lsp") or "title-lsp"


def _run(command: list[str]) -> str | None:
    """Returns what went wrong, if anything. It runs outside the project and its settings."""
    try:
        finished = subprocess.run(
            [find_program(command[0]) or command[0], *command[1:]],
            cwd=Path.home(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        return f"it did not finish in {_TIMEOUT} seconds."
    except OSError as error:
        return str(error)
    output = safe_line((finished.stderr + finished.stdout).decode(errors="replace"))
    problem = shorten(mask_secrets(output), 300) or f"exit status {finished.returncode}."
    return problem if finished.returncode else None
