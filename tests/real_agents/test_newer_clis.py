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
from tests.support.claude import ClaudeSession
from tests.support.model import TITLE
from tests.support.stores import stored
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


async def test_grok_forks_and_resumes_in_another_folder(install, serve, home, project):
    agent, client = install(Grok), await serve()
    agent.run("-p", question("walrus"))
    session_id = (await row_about(client, "walrus"))["sessionId"]
    launch = await client.request("session/resume", sessionId=session_id, fork=True)
    assert_history(agent.launched(launch["argv"], launch["cwd"]), "walrus")
    [fork] = [each for key, each in stored("grok").items() if key != session_id]
    assert (fork.summary.fork_of, fork.summary.fork_start) == (session_id, 2)

    project.rename(moved := home / "moved")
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


def result_of(agent, tool):
    """Has the model call `tool` in each turn, until the agent has it."""

    def with_call(call):
        is_prompt = "Tell me about" in json.dumps(call.body.get("messages", [])[-1:])
        return respond(call, tool if is_prompt and len(call.body.get("tools", [])) > 1 else None)

    def ask():
        agent.ask(terminal, f"walrus{len(agent.model.calls)}")
        sent = (each for call in agent.model.calls for each in call.body.get("messages", []))
        results = (message["content"] for message in sent if message["role"] == "tool")
        return next((text for text in results if "Tool not found" not in text), None)

    agent.model.default, terminal = with_call, agent.open()
    return wait_until(ask, terminal.screen)


def test_command_in_grok_renames_its_own_session(install):
    command = {"command": f"title-lsp rename . '{NAME}'", "description": "Rename"}
    result_of(agent := install(Grok), ToolCall("run_terminal_command", command))
    agent.assert_lists(NAME)


def test_grok_searches_through_our_mcp_server(install, cli, project):
    past = ClaudeSession(project).talk("The invoice is blank", "Embed the font.")
    agent = install(Grok)
    for _ in range(2):
        assert cli("mcp", "install", "grok", "--yes", env=agent.env).returncode == 0
    search = {"tool_name": "title-lsp__search_sessions", "tool_input": {"query": "invoice"}}
    assert past.id in result_of(agent, ToolCall("use_tool", search))
    for _ in range(2):
        assert cli("mcp", "uninstall", "grok", env=agent.env).returncode == 0
    assert "mcp_servers.title-lsp" not in (Path.home() / ".grok/config.toml").read_text()
