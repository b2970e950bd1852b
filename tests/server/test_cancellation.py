"""Each route closes the model's socket, and the title is never written."""

import signal

import pytest

from tests.support.client import EXCHANGE, reason, refusal
from tests.support.qwen import debug_lines, fed_path, titles

CANCELLED = -32800


@pytest.fixture
async def client(serve, model):
    model.holding = True
    return await serve(model.settings)


async def assert_nothing_written(client, call):
    await call.closed()
    await client.stop()
    assert (titles(fed_path()), client.titles, debug_lines()) == ([], [], [])


async def test_cancelling_a_turn_after_its_reply(client, model):
    await client.request("session/turn", msg_id="turn", sessionId="s1", messages=EXCHANGE)
    call = await model.call()
    client.cancel("turn")
    await assert_nothing_written(client, call)


@pytest.mark.parametrize("route", ["request", "command", "progress", "request progress"])
async def test_cancelling_a_rename(client, model, route):
    await client.turn(messages=EXCHANGE[:1])
    if "request" in route:
        pending = client.rename(auto=True, msg_id="k", workDoneToken="p")
    else:
        pending = client.command("title-lsp.renameAuto", "k", "p", sessionId="s1")
    call = await model.call()
    client.cancel_progress("p") if "progress" in route else client.cancel("k")
    assert (await refusal(pending)).code == CANCELLED
    assert [report.value["kind"] for report in client.progress] == ["begin", "end"]
    await assert_nothing_written(client, call)


async def test_a_rename_cancels_the_background_title(client, model):
    await client.turn()
    call = await model.call()
    await client.rename(title="Mine")
    await call.closed()
    assert [title["customTitle"] for title in titles(fed_path())] == ["Mine"]


async def test_a_later_auto_aborts_the_earlier(client, model):
    await client.turn(messages=EXCHANGE[:1])
    earlier = client.rename(auto=True)
    first = await model.call()
    later = client.rename(auto=True)
    assert await reason(earlier) == "aborted"
    await first.closed()
    (await model.call(2)).release()
    await later
    assert len(titles(fed_path())) == 1


@pytest.mark.parametrize("background", [True, False])
@pytest.mark.parametrize("route", ["close", "shutdown", "end of input", "SIGTERM"])
async def test_leaving(client, model, route, background):
    await client.turn(messages=EXCHANGE if background else EXCHANGE[:1])
    pending = None if background else client.rename(auto=True)
    call = await model.call()
    if route == "close":
        assert await client.request("session/close", sessionId="s1") == {"sessionId": "s1"}
    elif route == "shutdown":
        await client.lsp.shutdown_async(None)
    elif route == "end of input":
        client.process.stdin.close()
    else:
        client.process.send_signal(signal.SIGTERM)
    if pending and route in ("close", "shutdown"):
        assert await reason(pending) == "aborted"
    elif pending:
        pending.cancel()
    await assert_nothing_written(client, call)
    assert client.process.returncode == 0


async def test_a_closed_session_can_be_titled_by_its_next_reply(client, model):
    await client.turn()
    await model.call()
    await client.request("session/close", sessionId="s1")
    assert await client.turn() == "started"
