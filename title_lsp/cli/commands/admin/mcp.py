"""`mcp install` and `mcp uninstall`."""

from argparse import Namespace
from collections.abc import Sequence

from title_lsp.app.library import Library
from title_lsp.app.sharing.registration import MISSING_SDK, McpAgent, has_sdk
from title_lsp.cli.context import checked_library
from title_lsp.cli.prompts import Refusal, confirm, warn
from title_lsp.errors import Failure


def run(options: Namespace) -> int:
    library = checked_library(options)
    if not (agents := library.mcp_agents(options.agents)):
        raise Refusal("No agent that can register an MCP server is on PATH.")
    if options.action == "install":
        if not has_sdk():
            raise Refusal(MISSING_SDK)
        print(_disclosure(library, agents))
        if not (options.yes or confirm("Register it?")):
            raise Refusal("Nothing was registered. To go ahead without being asked, add --yes.")
    return 0 if _change(library, agents, install=options.action == "install") else 1


def status(library: Library) -> list[str]:
    """The lines that `doctor` shows."""
    lines = [
        f"{agent.display_name}: "
        + ("registered" if agent.registered else f"run title-lsp mcp install {agent.name}")
        for agent in library.mcp_agents()
    ]
    return lines if has_sdk() else [MISSING_SDK]


def _disclosure(library: Library, agents: Sequence[McpAgent]) -> str:
    is_all = library.settings.mcp_scope == "all"
    scope = "of every project" if is_all else "of the project that it runs in"
    return (
        f"With the MCP server, {', '.join(agent.display_name for agent in agents)} can search and "
        f"read the past sessions {scope} (mcpScope), whichever agent made them.\nWhat an agent "
        "reads goes to its vendor. Secrets are masked, and hidden sessions are left out."
    )


def _change(library: Library, agents: Sequence[McpAgent], *, install: bool) -> bool:
    """Returns whether it worked in every agent. One failure does not stop the others."""
    failed = 0
    for agent in agents:
        try:
            library.register_mcp(agent.name, install=install)
        except Failure as failure:
            warn(str(failure))
            failed += 1
        else:
            print(f"{'Registered with' if install else 'Removed from'} {agent.display_name}.")
    if install and failed < len(agents):
        print("New sessions have the tools. title-lsp mcp uninstall takes this back.")
    return not failed
