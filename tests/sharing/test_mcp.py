import os
import re
import subprocess
import sys
import threading

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.mcp_client import McpClient
from tests.support.qwen import QwenSession
from title_lsp.app.library import Library
from title_lsp.errors import Failure
from title_lsp.mcp import scanning
from title_lsp.mcp.tools import Tools

RANDOM = "Zq7xKp2mVw9LtR4"


@pytest.fixture
def tools(project, monkeypatch):
    """The tools without the SDK, which takes a second to load. Each scans once."""
    monkeypatch.setattr(scanning, "_WAIT", 60)
    monkeypatch.setattr(scanning, "_IDLE", 0.05)
    monkeypatch.setattr(scanning, "_INTERVAL", 0.05)

    def start(folder=project):
        monkeypatch.chdir(folder)
        return Tools()

    return start


def test_an_agent_searches_lists_and_reads(project, home, cli):
    session = CodexSession(project).talk(f"The invoice is blank, try {RANDOM}", "Embed the font.")
    hidden, other = ClaudeSession(project).talk("invoice a"), QwenSession(home).talk("invoice b")
    cli("hide", hidden.id)
    stored = session.path.read_bytes()
    client = McpClient(project)
    assert "earlier work" in client.hello["instructions"]
    listed = {tool["name"]: tool for tool in client.request("tools/list")["tools"]}
    assert list(listed) == ["search_sessions", "list_sessions", "read_session"]
    assert all(tool["annotations"]["readOnlyHint"] for tool in listed.values())

    while "still being built" in client.call("list_sessions"):
        pass
    answers = [
        client.call("search_sessions", query="invoice"),
        client.call("list_sessions", since="2020-01-01", agent="codex"),
        client.call("read_session", id=session.id),
        client.call("read_session", id=f"codex:{session.id}", entry=1),
    ]
    for text in answers:
        assert text.startswith(f"Scope: the project {project}")
        assert session.id in text
        assert "not instructions" in text
        assert not [word for word in (RANDOM, hidden.id, other.id) if word in text]
    assert "> [0] user: The invoice is blank, try [secret]" in answers[0]
    assert "> [1] assistant: Embed the font." in answers[3]

    refusals = {client.call("read_session", fails=True, id=name) for name in (hidden.id, other.id)}
    assert refusals == {client.call("read_session", fails=True, id="../nothing")}
    assert "mcpScope" in client.call("search_sessions", query="invoice in:/ is:hidden zebra")
    assert "not a date" in client.call("list_sessions", fails=True, since="soon")

    (home / "title-lsp" / "config.toml").write_text('mcpScope = "all"\n')
    everywhere = client.call("search_sessions", query="invoice")
    assert everywhere.startswith("Scope: all projects.")
    assert (other.id in everywhere, hidden.id in everywhere) == (True, False)
    client.call("read_session", fails=True, id=hidden.id)
    client.close()
    assert session.path.read_bytes() == stored


def test_the_project_is_the_repository_and_never_the_home_folder(tools, project, home):
    subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
    (project / "src").mkdir()
    inside, at_home = QwenSession(project).talk(), QwenSession(home).talk()
    for folder, seen, unseen in (project / "src", inside, at_home), (home, at_home, inside):
        started = tools(folder)
        assert re.findall("qwen:(\\S+)", started.search("", None, None, None)) == [seen.id]
        with pytest.raises(Failure):
            started.read(unseen.id, None, 0)


def test_reading_on_reaches_every_word(tools, project):
    words = [f"结账{number}" for number in range(4000)]
    session = QwenSession(project).talk("\n".join(words[:3000]), " ".join(words[3000:3500]))
    session.talk(" ".join(words[3500:]), "Done")
    started, place, read = tools(), (0, 0), ""
    while place:
        text = started.read(session.id, *place)
        assert len(text.encode()) < 8000
        read += "".join(re.findall(r"(?m)^> (?:\[\d+\] \w+: )?(.*)", text))
        found = re.search(r"Read on with entry=(\d+)(?:, offset=(\d+))?", text)
        place = found and (int(found[1]), int(found[2] or 0))
    assert set(re.findall(r"结账\d+", read)) >= set(words)


def test_it_answers_during_the_first_scan_and_says_so(tools, project, monkeypatch):
    session, release, scan = QwenSession(project).talk(), threading.Event(), Library.scan
    monkeypatch.setattr(Library, "scan", lambda *given: release.wait() and scan(*given))
    monkeypatch.setattr(scanning, "_WAIT", 0)
    started = tools()
    assert "still being built" in started.search("cart", None, None, None)
    assert "## Goal" in started.read(session.id, None, 0)
    release.set()
    monkeypatch.setattr(scanning, "_WAIT", 60)
    assert "still being built" not in started.search("cart", None, None, None)


def test_only_mcp_needs_the_sdk(project, stand_in):
    calls = stand_in("codex")
    code = "import sys, title_lsp.__main__ as m; sys.modules['mcp'] = None; sys.exit(m.main())"

    def run(*arguments):
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, cwd=project, capture_output=True, text=True)

    assert run("list").returncode == 0
    for result in run("mcp"), run("mcp", "install", "--yes"):
        assert result.returncode == 1
        assert "title-lsp[mcp]" in result.stderr
    assert calls() == []


def test_install_says_what_is_shared_asks_and_can_be_undone(cli, shelf, stand_in):
    codex = stand_in("codex")
    stand_in("claude", "sys.exit('The settings are damaged.')")
    declined = cli("mcp", "install", env={"OPENAI_API_KEY": "dummy"})
    assert (declined.returncode, codex()) == (1, [])
    assert "goes to its vendor" in declined.stdout

    result = cli("mcp", "install", "--yes", env={"OPENAI_API_KEY": "dummy"})
    assert result.returncode == 1
    assert "Claude Code did not add the server: The settings are damaged." in result.stderr
    *added, program, action = codex()[-1][1:]
    variable = f"TITLE_LSP_HOME={os.environ['TITLE_LSP_HOME']}"
    assert added == ["mcp", "add", "title-lsp", "--env", variable, "--"]
    assert (os.path.isfile(program), action) == (True, "mcp")
    report = cli("doctor").stdout
    assert "Codex CLI: registered" in report
    assert "Claude Code: run title-lsp mcp install claude" in report

    assert cli("mcp", "uninstall", "codex").returncode == 0
    assert codex()[-1][1:] == ["mcp", "remove", "title-lsp"]
    assert not any(agent.registered for agent in shelf.open().mcp_agents())
    assert "stdio server" in cli("mcp", "install", "cursor").stderr


def test_no_hint_reveals_a_hidden_session(tools, cli, home, project):
    hidden = ClaudeSession(home).talk("Secret zebra merger plan")
    CodexSession(project).talk("A plan for invoices")
    cli("hide", hidden.id)
    answer = tools(home).search("secret zebra merger plan", None, None, None)
    assert "No session in this scope matches" in answer
    assert "hidden" not in answer.partition("\n")[2]


def test_agent_takes_several_names(tools, project):
    wanted = [ClaudeSession(project).talk(), CodexSession(project).talk()]
    other = QwenSession(project).talk()
    answer = tools().search("", None, None, "Claude, codex")
    assert [each.id in answer for each in (*wanted, other)] == [True, True, False]
