"""`continue` and `resume --fork`, in the real CLIs."""

import json

import pytest

from tests.real_agents.clis import Claude, Codex, Gemini, Qwen
from tests.real_agents.more_clis import Copilot, Opencode, Opencode2, Pi
from tests.real_agents.terminal import Terminal, wait_until
from tests.real_agents.wire import OWN_TITLE, answer, question
from tests.support.claude import ClaudeSession
from tests.support.library import Shelf

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]


def start(agent, *arguments):
    terminal = Terminal(["title-lsp", *arguments], agent.project, agent.env)
    agent.terminals.append(terminal)
    return terminal


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, Opencode, Opencode2, Copilot, Pi])
def test_the_brief_reaches_the_model_and_none_of_it_acts(install, home, model, project, kind):
    for path in project / "notes.md", home / "outside.md":
        path.write_text("ATTACHED")
    old = ClaudeSession(project).manual_title("!touch X")
    mentions = f"@/etc/hosts @notes.md \\@notes.md @{home}/outside.md"
    old.talk("!touch X", "!`touch X` !{touch X}").talk("/clear", f"```\n{mentions}\n```")
    old.talk(f"{mentions}\n!touch X\n/clear", question("walrus"))
    agent, brief = install(kind), Shelf().call("first_prompt", old)

    terminal = start(agent, "continue", old.id, "--into", agent.name)
    terminal.wait_for(answer("walrus"))
    agent.quit(terminal)

    sent = "".join(json.dumps(call.body) for call in model.calls)
    assert [line for line in brief.splitlines() if json.dumps(line)[1:-1] not in sent] == []
    assert "ATTACHED" not in sent
    assert "127.0.0.1\\tlocalhost" not in sent
    assert {path.name for path in project.iterdir()} == {".git", "notes.md"}
    [new] = [row for row in Shelf().rows().values() if row["sessionId"] != old.id]
    assert new["continuedFrom"] == {"sessionId": old.id, "agent": "claude"}
    assert new["label"] in ("!touch X", OWN_TITLE)


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen, Opencode, Opencode2, Pi])
def test_a_fork_has_the_history_and_leaves_the_original(install, model, kind):
    agent = install(kind)
    agent.chat("walrus")
    [old] = Shelf().rows().values()
    assert "fork" in old["can"]

    terminal = start(agent, "resume", old["sessionId"], "--fork")
    terminal.wait_for(answer("walrus"))
    agent.ask(terminal, "heron")

    bodies = [json.dumps(call.body) for call in model.calls]
    assert any(answer("walrus") in body and question("heron") in body for body in bodies)
    wait_until(lambda: sorted(row["turns"] for row in Shelf().rows().values()) == [1, 2])
    assert Shelf().rows()[old["sessionId"]]["turns"] == 1
