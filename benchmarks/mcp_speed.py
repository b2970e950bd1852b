"""Times the MCP server beside the language server and a bare SDK server. Linux only."""

import argparse
import runpy
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from history import History, project_folder
from probe import TITLE_LSP, Server, environment, medians, seconds
from speed import HEADING, SESSIONS, misspelled, ratio

McpClient = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/mcp_client.py"))[
    "McpClient"
]
BARE_SDK = "from mcp.server.mcpserver import MCPServer; MCPServer('bare').run()"


def start_seconds(home: Path, *command: str) -> float:
    """Until the tools are listed, which is what an agent waits for."""
    clients = []

    def start() -> None:
        clients.append(client := McpClient(project_folder(home), command, environment(home)))
        client.request("tools/list")

    taken = seconds(start)
    clients[0].close()
    return taken


def compare_searches(home: Path, words: list[str], scope: str) -> None:
    variables = environment(home) | {"TITLE_LSP_MCP_SCOPE": "all" if scope == "all" else "project"}

    def timed(ask: Callable[[str], object]) -> Callable[[], float]:
        queries = misspelled(words)
        return lambda: seconds(lambda: ask(next(queries)))

    def through_mcp(query: str) -> None:
        assert "Showing" in client.call("search_sessions", query=query)

    def through_lsp(query: str) -> None:
        assert server.request("session/search", query=query, scope=scope, limit=10)["sessions"]

    with Server(home, project_folder(home)) as server:
        server.settle()
        client = McpClient(project_folder(home), (TITLE_LSP, "mcp"), variables)
        while "still being built" in client.call("list_sessions"):
            pass
        ours, theirs = medians(101, timed(through_mcp), timed(through_lsp))
        client.close()
    ratio(f"A search through MCP, scope {scope}", ours, theirs, "The same through LSP", 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9, help="starts of each server")
    options, history = parser.parse_args(), History()
    print(HEADING)
    with TemporaryDirectory() as scratch:
        history.write(home := Path(scratch), "claude", SESSIONS, SESSIONS // 50)
        for scope in "workspace", "all":
            compare_searches(home, history.frequent, scope)
        ours = partial(start_seconds, home, TITLE_LSP, "mcp")
        bare = partial(start_seconds, home, sys.executable, "-c", BARE_SDK)
        our_time, bare_time = medians(options.runs, ours, bare)
        ratio("MCP start-up", our_time, bare_time, "A bare SDK server", 1.3)


if __name__ == "__main__":
    main()
