import json
import shutil
from pathlib import Path

import pytest

from tests.real_agents.more_clis import Copilot, Opencode, Opencode2, Pi
from tests.real_agents.terminal import wait_until
from tests.real_agents.test_real_clis import (
    NAME,
    assert_history,
    dialog_about,
    dialog_of,
    row_about,
)
from tests.real_agents.wire import OWN_TITLE, answer, question
from tests.support.client import exchange
from tests.support.model import TITLE
from tests.support.stores import stored
from title_lsp.session import Title

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

KINDS = [Opencode, Opencode2, Copilot, Pi]
UNTITLED = {Opencode: "New session", Opencode2: "Untitled session"}


@pytest.mark.parametrize("kind", KINDS)
async def test_each_write_is_listed_resumes_whole_and_leaves_continue_alone(
    install, serve, other_model, kind
):
    agent = install(kind)
    agent.chat("walrus", "heron")
    agent.chat("otter")
    client = await serve(other_model.settings | {"autoTitle": False})
    row = await row_about(client, "walrus")
    assert await dialog_of(client, row) == dialog_about("walrus", "heron")
    assert row.get("interactive") is (None if kind is Pi else True)
    walrus, otter = row["sessionId"], (await row_about(client, "otter"))["sessionId"]

    for request, title in (
        ({"title": NAME}, NAME),
        ({"auto": True}, TITLE),
        ({"clear": True}, None),
    ):
        assert (await client.rename(walrus, **request))["held"] is False
        agent.assert_lists(title or UNTITLED.get(kind, question("walrus")))
        continued = agent.carry_on()
        assert_history(continued, "otter")
        assert question("walrus") not in continued
        assert_history(agent.resume(walrus), "walrus", "heron")
        if title:
            assert stored(agent.name)[walrus].summary.title.text == title
        elif kind not in UNTITLED:
            assert stored(agent.name)[walrus].summary.title is None
        agent.resume(otter)


@pytest.mark.parametrize("kind", KINDS)
async def test_rename_while_it_runs_is_kept_and_our_command_resumes(install, serve, project, kind):
    (project / "AGENTS.md").write_text("INJECTED instructions")
    (project / "notes.md").write_text("INJECTED notes")
    agent, client = install(kind), await serve()
    agent.chat("otter")
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    session_id = (await row_about(client, "walrus"))["sessionId"]
    if issubclass(kind, Opencode):
        await client.row(session_id, title=OWN_TITLE)
    elif kind is Copilot:
        await client.row(session_id, running=True)

    assert (await client.rename(session_id, title=NAME))["held"] is False
    with_file = f"See @notes.md and then: {question('heron')}"
    terminal.submit(with_file, lambda: answer("heron") in terminal.screen())
    await client.rows(bool, query=answer("heron"))
    agent.quit(terminal)

    agent.assert_lists(NAME)
    row = await client.row(session_id, title=NAME, titleSource="manual")
    await client.rows(lambda rows: not rows[session_id].get("running"))
    assert await dialog_of(client, row) == [
        *dialog_about("walrus"),
        *exchange(with_file, answer("heron")),
    ]
    program, *arguments = (await client.request("session/resume", sessionId=session_id))["argv"]
    assert Path(program).name == agent.name
    agent.ask(agent.open(*arguments, ready=answer("heron")), "lynx")
    bodies = (json.dumps(call.body) for call in agent.model.calls)
    sent = max((body for body in bodies if question("lynx") in body), key=len)
    assert_history(sent, "walrus", "heron")
    assert "INJECTED" in sent
    assert await client.rows(query="injected") == {}


async def test_opencode_session_goes_on_in_1_after_2_copied_it(install, serve):
    install(Opencode).chat("walrus")
    client = await serve()
    row = await row_about(client, "walrus")
    session_id = row["sessionId"]

    second = install(Opencode2)
    terminal = second.open(ready="What's new")
    wait_until(lambda: session_id in second.run("session", "list"))
    terminal.close()
    await client.rename(session_id, title="Named for 2")
    second.assert_lists("Named for 2")

    first = install(Opencode)
    terminal = first.open("--session", session_id, ready=answer("walrus"))
    first.ask(terminal, "heron")
    first.quit(terminal)
    assert len(await client.rows(bool, query=answer("heron"))) == 1
    assert await dialog_of(client, row) == dialog_about("walrus", "heron")
    assert (await client.rename(session_id, title=NAME))["held"] is False
    first.assert_lists(NAME)
    assert_history(first.resume(session_id), "walrus", "heron")


@pytest.mark.parametrize("kind", [Opencode, Opencode2])
def test_opencode_commands_read_as_typed_and_undone_turns_go(install, kind):
    agent = install(kind)
    terminal = agent.open()

    def prompts():
        return [t for s in stored("opencode").values() for role, t in s.said if role == "user"]

    agent.ask(terminal, "walrus")
    for typed in ("/review the rounding", "/init be brief"):
        terminal.submit(typed, lambda typed=typed: typed in prompts())
        wait_until(lambda: next(iter(stored("opencode").values())).said[-1][0] == "assistant")
    terminal.submit("/undo", lambda: "reverted" in terminal.screen(), menu="Undo")
    assert prompts() == [question("walrus"), "/review the rounding"]


@pytest.mark.parametrize("kind", [Copilot, Pi])
def test_session_resumes_from_its_kept_files_in_another_home(install, home, kind):
    agent = install(kind)
    agent.run("-p", question("walrus"))
    [session] = stored(agent.name).values()
    assert session.summary.interactive is (False if kind is Copilot else None)
    usual, other = session.source.root.parent, home / "other"
    for path in [*session.source.files(session.handle), *usual.glob("*.json")]:
        (copy := other / path.relative_to(usual)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    shutil.rmtree(usual)

    [session] = stored(agent.name, other).values()
    launch = session.source.launch(session.handle, session.summary.cwd)
    agent.env |= launch.env
    assert_history(agent.history_sent(*launch.argv[1:], "-p"), "walrus")


def test_pi_takes_a_title_in_the_first_version_of_its_format(install):
    agent = install(Pi)
    agent.run("-p", question("walrus"))
    [session] = stored("pi").values()
    header, *records = map(json.loads, Path(session.ref).read_text().splitlines())
    del header["version"]
    records = [{k: v for k, v in each.items() if k not in ("id", "parentId")} for each in records]
    Path(session.ref).write_text("".join(json.dumps(each) + "\n" for each in [header, *records]))

    session = session.read_on().retitle(Title(NAME, "manual"))
    agent.assert_lists(NAME)
    assert_history(agent.resume(header["id"]), "walrus")
    assert session.read_on().summary.title.text == NAME
