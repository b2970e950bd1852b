"""`mcp install`, and a tool call, in the real CLIs."""

import json
import shutil

import pytest

from tests.real_agents.clis import Claude, Codex, Gemini, Qwen
from tests.real_agents.more_clis import Copilot, Pi
from tests.real_agents.terminal import wait_until
from tests.real_agents.wire import ToolCall, respond
from tests.support.claude import ClaudeSession
from tests.support.qwen import QwenSession

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

# Each agent's name for the tool, and the flags with which it does not ask before a call.
CALLS = {
    Claude: ("mcp__title-lsp__search_sessions", ["--allowedTools", "mcp__title-lsp"]),
    Codex: ("search_sessions", []),
    Gemini: ("mcp_title-lsp_search_sessions", ["--yolo"]),
    Qwen: ("mcp__title-lsp__search_sessions", ["--yolo"]),
    Copilot: ("title-lsp-search_sessions", []),
    Pi: ("mcp__title_lsp__search_sessions", []),
}


@pytest.mark.parametrize("kind", CALLS)
def test_an_agent_finds_another_agents_session(install, cli, home, model, project, kind):
    # Only this variable leads to the session, and Codex does not pass it on by itself.
    variable = "QWEN_HOME" if kind is Claude else "CLAUDE_CONFIG_DIR"
    moved = {variable: str(home / "moved")}
    past = (QwenSession if kind is Claude else ClaudeSession)(project, base=home / "moved")
    past.talk("The invoice is blank", "Embed the font.")
    agent, (name, flags) = install(kind), CALLS[kind]
    agent.env |= moved
    for _ in range(2):
        assert cli("mcp", "install", agent.name, "--yes", env=agent.env).returncode == 0
    tool = ToolCall(name, {"query": "invoice"}, "mcp__title_lsp" if kind is Codex else None)

    def sent():
        return [json.dumps(call.body) for call in model.calls]

    def search_once_offered(call):
        body = json.dumps(call.body)
        return respond(call, tool if "search_sessions" in body and "Scope: " not in body else None)

    def ask_until_called():
        # An agent takes its first prompt before a server has started.
        agent.ask(terminal, f"walrus{len(model.calls)}")
        return [body for body in sent() if "Scope: " in body]

    model.default = search_once_offered
    terminal = agent.open(*flags)
    result, *_ = wait_until(ask_until_called, terminal.screen)
    assert past.id in result
    assert "[0] user: The invoice is blank" in result
    terminal.close()

    for _ in range(2):
        assert cli("mcp", "uninstall", agent.name, env=agent.env).returncode == 0
    assert "title-lsp" not in agent.run("mcp", "list").replace(str(home), "")


def test_commands_that_read_work_in_the_codex_sandbox(install, cli, project):
    agent, program = install(Codex), shutil.which("title-lsp")
    assert cli("list").returncode == 0
    past = ClaudeSession(project).talk("The invoice is blank", "Embed the font.")
    assert past.id in agent.run("sandbox", "--", program, "find", "--json", "invoice")
    assert "Embed the font." in agent.run("sandbox", "--", program, "show", past.id)
