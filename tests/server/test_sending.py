"""Nothing goes to a model that the user has left, and no hidden session goes unasked."""

import asyncio

import pytest

from tests.support.claude import ClaudeSession
from tests.support.client import exchange, refusal
from tests.support.model import TITLE, failing
from tests.support.qwen import QwenSession

TITLE_ALL = "title-lsp.titleAll"


def one_at_a_time(model):
    return {**model.settings, "fastModel": "ollama:scripted"}


def was_sent(model, word="zebra"):
    return any(word in str(call.body) for call in model.calls)


def hide(client, session_id):
    return client.request("session/mark", sessionId=session_id, hidden=True)


async def test_a_hidden_session_is_titled_only_on_request(serve, model, project):
    found, other = QwenSession(project).user("Fix the zebra coupon"), QwenSession(project).user()
    client = await serve(model.settings)
    await client.turn(messages=exchange("Fix the zebra coupon")[:1])
    await hide(client, "s1"), await hide(client, found.id)
    found.assistant(), other.assistant()
    assert await client.turn() == "hidden"
    await client.title_of(other.id, title=TITLE)
    assert (await client.command(TITLE_ALL))["untitled"] == 0
    assert not was_sent(model)

    assert (await client.command(TITLE_ALL, sessions=[{"sessionId": found.id}]))["titled"] == 1
    assert (await client.command(TITLE_ALL, hidden=True))["titled"] == 1
    assert (await client.rename(auto=True))["title"] == TITLE


async def test_a_fork_does_not_send_the_turns_of_a_hidden_session(serve, model, project):
    parent = ClaudeSession(project).talk("Fix the zebra coupon")
    client = await serve(model.settings)
    await client.row(parent.id)
    await hide(client, parent.id)
    fork = ClaudeSession(project).user("Fix the zebra coupon").assistant(requestSessionId=parent.id)
    await client.row(fork.id, forkOf=parent.id)
    assert (await client.command(TITLE_ALL))["untitled"] == 0
    fork.talk("Add a retry to the refund webhook")
    await client.title_of(fork.id, title=TITLE)
    assert not was_sent(model)


async def test_hidden_by_another_process_during_a_run(serve, model, project, cli):
    hidden = QwenSession(project).talk("Fix the zebra coupon")
    QwenSession(project).talk()
    model.holding = True
    running = (await serve(one_at_a_time(model))).command(TITLE_ALL)
    await model.call()
    await asyncio.to_thread(cli, "hide", hidden.id)
    model.release_all()
    assert ((await running)["titled"], was_sent(model)) == (1, False)


@pytest.mark.parametrize("change", ["hide", "model"])
async def test_a_background_title_that_waits_for_its_turn(serve, model, other_model, change):
    model.holding = True
    client = await serve(one_at_a_time(model))
    await client.turn("first")
    await model.call()
    assert await client.turn(messages=exchange("Fix the zebra coupon")) == "started"
    if change == "model":
        client.configure(**other_model.settings)
    await (hide(client, "s1") if change == "hide" else client.request("session/fastModel"))
    model.release_all()
    await client.attempts_under_way(0)
    assert not was_sent(model)
    if change == "model":
        await client.title_of(title=TITLE)
        assert was_sent(other_model)


async def test_hidden_before_a_retry(serve, model):
    model.script, model.holding = [failing(500, retry_after="1")] * 2, True
    client = await serve(one_at_a_time(model))
    await client.turn(messages=exchange("Fix the zebra coupon"))
    await model.call()
    await hide(client, "s1")
    await client.turn("later")
    model.release_all()
    await client.title_of("later", title=TITLE)
    assert sum("zebra" in str(call.body) for call in model.calls) == 1


@pytest.mark.parametrize("script", [[], [failing(429, retry_after="250")]])
async def test_a_run_stops_when_the_model_changes(serve, model, project, script):
    for _ in range(3):
        QwenSession(project).talk()
    model.script, model.holding = list(script), True
    client = await serve(one_at_a_time(model))
    running = client.command(TITLE_ALL)
    await model.call()
    client.configure(fastModel="builtin")
    assert await client.request("session/fastModel") == {"fastModel": "builtin"}
    model.release_all()
    error = await refusal(running)
    assert (error.data["reason"], "model was changed" in error.message) == ("aborted", True)
    assert len(model.calls) == 1


async def test_the_command_stops_when_setup_saves_another_model(cli, model, project, home):
    for _ in range(3):
        QwenSession(project).talk()
    (config := home / "title-lsp/config.toml").parent.mkdir()
    config.write_text(f'fastModel = "ollama:scripted"\nbaseUrl = "{model.url}"\n')
    model.holding = True
    running = asyncio.create_task(asyncio.to_thread(cli, "title", "--yes"))
    await model.call()
    config.write_text('fastModel = "builtin"\n')
    model.release_all()
    assert "Stopped after titling 1 of 3" in (await running).stderr
    assert len(model.calls) == 1
