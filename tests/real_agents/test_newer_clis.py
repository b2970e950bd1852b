import json
import os
import shutil
import time
from pathlib import Path

import pytest

from tests.real_agents.newer_clis import Grok, Kimi
from tests.real_agents.terminal import wait_until
from tests.real_agents.test_real_clis import (
    NAME,
    assert_history,
    dialog_about,
    dialog_of,
    row_about,
)
from tests.real_agents.wire import ToolCall, answer, question, respond
from tests.support.model import TITLE
from tests.support.stores import stored
from title_lsp.agents.table import AGENTS
from title_lsp.session import Title

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

KINDS = [Grok, Kimi]


def title_of(agent, session_id):
    return stored(agent.name)[session_id].summary.title


@pytest.mark.parametrize("kind", KINDS)
async def test_each_write_is_listed_resumes_whole_and_leaves_continue_alone(
    install, serve, other_model, kind
):
    agent = install(kind)
    agent.chat("walrus", "heron")
    agent.chat("otter")
    agent.listing()  # Kimi Code builds its index now, so that a write has to update it.
    client = await serve(other_model.settings | {"autoTitle": False})
    row = await row_about(client, "walrus")
    assert await dialog_of(client, row) == dialog_about("walrus", "heron")
    walrus, otter = row["sessionId"], (await row_about(client, "otter"))["sessionId"]

    for request, title in (
        ({"auto": True}, Title(TITLE, "auto")),
        ({"title": NAME}, Title(NAME, "manual")),
        ({"clear": True}, None),
    ):
        assert (await client.rename(walrus, **request))["held"] is False
        assert title_of(agent, walrus) == title
        [line] = [line for line in agent.listing().splitlines() if walrus in line]
        assert title.text in line if title else NAME not in line
        continued = agent.carry_on()
        assert_history(continued, "otter")
        assert question("walrus") not in continued
        assert_history(agent.resume(walrus), "walrus", "heron")
        if title and title.source == "manual":
            assert title_of(agent, walrus) == title
        agent.resume(otter)


@pytest.mark.parametrize("kind", KINDS)
async def test_rename_while_it_runs_is_kept_and_our_command_resumes(install, serve, kind):
    agent, client = install(kind), await serve()
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    session_id = (await row_about(client, "walrus"))["sessionId"]
    if kind is Grok:
        await client.row(session_id, running=True)

    assert (await client.rename(session_id, title=NAME))["held"] is (kind is Kimi)
    agent.ask(terminal, "heron")
    await client.rows(bool, query=answer("heron"))
    agent.quit(terminal)
    await client.row(session_id, title=NAME, titleSource="manual", held=False)
    await client.rows(lambda rows: not rows[session_id].get("running"))
    agent.assert_lists(NAME)

    program, *arguments = (await client.request("session/resume", sessionId=session_id))["argv"]
    assert Path(program).name == agent.name
    agent.ask(agent.open(*arguments, ready=answer("heron")), "lynx")
    bodies = (json.dumps(call.body) for call in agent.model.calls)
    assert_history(max((b for b in bodies if question("lynx") in b), key=len), "walrus", "heron")
    assert title_of(agent, session_id) == Title(NAME, "manual")


@pytest.mark.parametrize(("kind", "command"), [(Grok, "/rename"), (Kimi, "/title")])
async def test_name_typed_in_the_agent_is_never_replaced(
    install, serve, other_model, kind, command
):
    agent, client = install(kind), await serve(other_model.settings)
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    session_id = (await row_about(client, "walrus"))["sessionId"]
    await client.row(session_id, titleSource="auto")
    typed = Title("Typed there", "manual")
    terminal.submit(f"{command} {typed.text}", lambda: title_of(agent, session_id) == typed)
    agent.ask(terminal, "heron")
    agent.quit(terminal)

    await client.rows(bool, query=answer("heron"))
    await client.row(session_id, title=typed.text, titleSource="manual", held=False)
    await client.stop()
    agent.assert_lists(typed.text)


@pytest.mark.parametrize("kind", KINDS)
async def test_pinned_session_resumes_after_it_was_deleted(install, serve, kind):
    agent, client = install(kind), await serve()
    agent.run("-p", question("walrus"))
    session_id = (await row_about(client, "walrus"))["sessionId"]
    await client.rename(session_id, title=NAME)
    await client.request("session/mark", sessionId=session_id, pinned=True)
    if kind is Grok:
        agent.run("sessions", "delete", session_id)
    else:
        shutil.rmtree(Path(stored("kimi")[session_id].ref).parents[2])
    assert session_id not in agent.listing()
    await client.row(session_id, kept=True)

    launch = await client.request("session/resume", sessionId=session_id)
    agent.assert_lists(NAME)
    assert_history(agent.launched(launch["argv"], launch["cwd"]), "walrus")


async def test_grok_forks_and_resumes_in_another_folder(install, serve, home):
    agent, client = install(Grok), await serve()
    agent.run("-p", question("walrus"))
    session_id = (await row_about(client, "walrus"))["sessionId"]
    launch = await client.request("session/resume", sessionId=session_id, fork=True)
    assert_history(agent.launched(launch["argv"], launch["cwd"]), "walrus")
    [fork] = [each for key, each in stored("grok").items() if key != session_id]
    assert (fork.summary.fork_of, fork.summary.fork_start) == (session_id, 2)

    agent.project.rename(moved := home / "moved")
    launch = await client.request("session/resume", sessionId=session_id, cwd=str(moved))
    assert_history(agent.launched(launch["argv"], launch["cwd"]), "walrus")


def test_grok_deletes_an_idle_session_only_when_we_say_that_it_expires(install, home):
    agent = install(Grok)
    agent.run("-p", question("walrus"))
    [session] = stored("grok").values()
    long_ago = time.time() - 90 * 24 * 3600
    for path in (folder := Path(session.ref).parent, *folder.rglob("*")):
        os.utime(path, (long_ago, long_ago))

    def expiry():
        return session.source.expiry(session.handle, session.summary.updated_at)

    agent.chat("heron")
    assert (expiry(), os.path.exists(session.ref)) == (None, True)
    with open(home / ".grok/config.toml", "a") as config:
        config.write("[storage]\ncleanup_ttl_days = 7\n")
    assert expiry()
    agent.ask(agent.open(), "otter")
    wait_until(lambda: not os.path.exists(session.ref))


def test_grok_starts_with_a_prompt_and_names_its_session_to_commands(install, model, project):
    agent = install(Grok)
    command = {"command": "echo $GROK_SESSION_ID > id", "description": "Save the id"}

    def with_command(call):
        is_first = len(call.body.get("tools", [])) > 1 and not (project / "id").exists()
        return respond(call, ToolCall("run_terminal_command", command) if is_first else None)

    model.default = with_command
    _, *arguments = AGENTS["grok"].command(AGENTS["grok"].start, question("walrus"))
    agent.open(*arguments, ready=answer("walrus"))
    assert [(project / "id").read_text().strip()] == list(stored("grok"))
