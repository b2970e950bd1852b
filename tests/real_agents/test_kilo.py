import json
import shutil
from pathlib import Path

import pytest

from tests.real_agents import test_continuing
from tests.real_agents.clis import _write
from tests.real_agents.more_clis import Opencode
from tests.real_agents.terminal import Terminal, wait_until
from tests.real_agents.test_real_clis import (
    NAME,
    assert_history,
    dialog_about,
    dialog_of,
    row_about,
)
from tests.real_agents.wire import ToolCall, answer, question, respond
from tests.support.checkout import TOOLS
from tests.support.model import TITLE
from tests.support.stores import stored

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]


@pytest.fixture(autouse=True)
def _longer_timeouts(monkeypatch):
    """Kilo takes several times as long to start as the other CLIs."""
    for module in ("clis", "terminal"):
        monkeypatch.setattr(f"tests.real_agents.{module}.PATIENCE", 300)


class Kilo(Opencode):
    name = "kilo"

    def command(self):
        builds = TOOLS.glob("kilo/node_modules/@kilocode/cli-linux-*/bin/kilo")
        return [min(builds, key=lambda path: len(str(path)))]

    def open(self, *arguments, ready=None):
        # A wider window has a sidebar, whose arrows `Terminal.submit` takes for an open menu.
        terminal = Terminal([self.name, *arguments], self.project, self.env, size=(110, 50))
        self.terminals.append(terminal)
        terminal.wait_for(ready or self.ready)
        return terminal

    def quit(self, terminal):
        wait_until(lambda: terminal.type("C-c") or terminal.has_ended())

    def configure(self):
        variables = super().configure()
        settings = json.loads((Path.home() / ".config/opencode/opencode.json").read_text())
        # On a busy machine, a slow snapshot makes Kilo ask a question and wait for the answer.
        settings |= {"snapshot": False, "permission": {"bash": "allow"}}
        _write(".config/kilo/kilo.json", settings)
        shutil.rmtree(Path.home() / ".config/opencode")
        off = ("NO_DAEMON", "DISABLE_SESSION_INGEST", "DISABLE_PRESENCE")
        variables |= {f"KILO_{name}": "1" for name in off} | {"KILO_TELEMETRY_LEVEL": "off"}
        return {name.replace("OPENCODE", "KILO"): value for name, value in variables.items()}


async def test_each_write_is_listed_and_resumes_whole(install, serve, other_model):
    agent = install(Kilo)
    agent.run("run", question("walrus"))
    client = await serve(other_model.settings | {"autoTitle": False})
    row = await row_about(client, "walrus")
    assert (row["agent"], row["interactive"]) == ("kilo", False)
    assert await dialog_of(client, row) == dialog_about("walrus")

    for request, title in (({"auto": True}, TITLE), ({"clear": True}, "New session")):
        assert (await client.rename(row["sessionId"], **request))["held"] is False
        agent.assert_lists(title)
    assert_history(agent.resume(row["sessionId"]), "walrus")


async def test_open_session_is_followed_renamed_resumed_and_forked(install, serve):
    agent, client = install(Kilo), await serve()
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    session_id = (await row_about(client, "walrus"))["sessionId"]
    assert (await client.rename(session_id, title=NAME))["held"] is False
    agent.ask(terminal, "heron")
    await client.rows(bool, query=answer("heron"))
    agent.quit(terminal)
    agent.assert_lists(NAME)
    row = await client.row(session_id, title=NAME, titleSource="manual", interactive=True)
    assert await dialog_of(client, row) == dialog_about("walrus", "heron")

    program, *arguments = (await client.request("session/resume", sessionId=session_id))["argv"]
    assert Path(program).name == "kilo"
    terminal = agent.open(*arguments, ready=answer("heron"))
    agent.ask(terminal, "lynx")
    agent.quit(terminal)
    bodies = (json.dumps(call.body) for call in agent.model.calls)
    sent = max((body for body in bodies if question("lynx") in body), key=len)
    assert_history(sent, "walrus", "heron")

    session = stored("kilo")[session_id]
    forking = session.source.launch(session.handle, session.summary.cwd, fork=True).argv[1:]
    assert_history(agent.history_sent("run", *forking), "walrus", "heron", "lynx")
    [fork] = [each.summary for key, each in stored("kilo").items() if key != session_id]
    assert (fork.fork_of, fork.fork_start) == (session_id, 6)


def test_brief_reaches_the_model_and_none_of_it_acts(install, home, model, project):
    check = test_continuing.test_the_brief_reaches_the_model_and_none_of_it_acts
    check(install, home, model, project, Kilo)


def test_changed_files_and_commits_are_steps(install, model, project):
    commit = "git add . && git -c user.name=a -c user.email=a@b commit -m 'Add notes'"
    calls = [
        ToolCall("write", {"filePath": str(project / "notes.md"), "content": "Hello"}),
        ToolCall("bash", {"command": commit, "description": "Commit"}),
    ]
    agent = install(Kilo)
    model.default = lambda call: respond(
        call, calls.pop(0) if calls and call.body.get("tools") else None
    )
    agent.run("run", "--auto", question("walrus"))
    [session] = stored("kilo").values()
    _, written, command, made, _ = session.reading.entries
    assert (written.text, written.changed) == (str(project / "notes.md"), True)
    assert (command.text, made.role, made.text[8:]) == (commit, "commit", "Add notes")
