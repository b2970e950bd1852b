import asyncio

from tests.support.client import eventually
from tests.support.model import TITLE, failing
from tests.support.qwen import QwenSession, debug_lines


async def test_outage_is_waited_out_and_the_last_reply_still_gets_its_title(serve, model):
    model.script = [failing(503, retry_after="600")] * 3
    client = await serve(model.settings)
    for attempt in (1, 2, 3):
        assert await client.turn() == "started"
        await eventually(lambda attempt=attempt: len(debug_lines()) == attempt)
    assert await client.turn() == "backing_off"
    assert "503" in (await client.request("session/describe"))["lastFailure"]["message"]

    model.script = [failing(503, retry_after="1")] * 3
    await client.turn("s2")
    await client.title_of("s2", title=TITLE)
    assert (len(model.calls), client.shown) == (7, [])


async def test_set_up_that_cannot_work_is_reported_once(serve, cli, model):
    model.default = failing(401, "Wrong key")
    client = await serve(model.settings)
    for name in ("s1", "s2"):
        await client.turn(name)
        await eventually(lambda name=name: debug_lines(name))
    described = await client.request("session/describe")
    assert ["Wrong key" in shown.message for shown in client.shown] == [True]
    assert "Wrong key" in described["lastFailure"]["message"]
    assert described["model"]["host"] in described["sends"]
    assert {"name": "editor", "displayName": "Editor chat", "titles": "agent"} in described[
        "agents"
    ]
    assert "Wrong key" in (await asyncio.to_thread(cli, "doctor")).stdout

    assert (await client.request("session/tryModel", fastModel="builtin"))["title"]
    assert (await client.request("session/fastModel"))["fastModel"] == model.settings["fastModel"]


async def test_title_all_waits_out_an_overload_and_says_so(serve, model, project):
    for _ in range(3):
        QwenSession(project).talk()
    model.script = [failing(529), failing(503)]
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    result = await client.command("title-lsp.titleAll")
    assert (result["untitled"], result["titled"], result["failed"]) == (3, 3, 0)
    messages = [report.value.get("message") for report in client.progress]
    assert messages[1:4] == ["0 of 3", "0 of 3; waiting 1 s", "0 of 3; waiting 2 s"]


async def test_flags_of_a_server(serve):
    client = await serve(
        command=("title-lsp", "serve", "--model", "builtin", "--clientProcessId", "123")
    )
    assert await client.request("session/fastModel") == {"fastModel": "builtin"}
