"""What only shows through a real server."""

import asyncio

from tests.providers.replies import AS_JSON
from tests.support.client import exchange, refusal
from tests.support.model import TITLE


async def test_a_rename_passes_a_hanging_background_title_which_is_no_failure(serve, model, home):
    model.holding = True
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    await client.turn("slow", exchange("Move the payroll export to a queue"))
    hanging = await model.call()
    await client.turn("mine", exchange("Fix the coupon rounding"))
    model.holding = False
    assert (await client.rename("mine", auto=True))["title"] == TITLE
    await hanging.closed()
    await client.title_of("slow", title=TITLE)
    assert ["payroll" in call.user_text for call in model.calls] == [True, False, True]
    assert "lastFailure" not in await client.request("session/describe")


async def test_the_editor_lends_its_model_and_hears_of_a_cancel(serve):
    client = await serve({"fastModel": "editor:tiny", "autoTitle": False})
    await client.turn()
    assert "editor" in (await refusal(client.rename(auto=True))).message
    asked, cancelled = asyncio.Queue(), asyncio.Event()
    answers = [{"text": AS_JSON}]

    @client.lsp.feature("session/complete")
    async def complete(params):
        asked.put_nowait(params)
        try:
            return answers.pop() if answers else await asyncio.Future()
        except asyncio.CancelledError:
            cancelled.set()
            raise

    assert (await client.rename(auto=True))["title"] == TITLE
    assert (await asked.get()).model == "tiny"
    renaming = client.rename(auto=True, msg_id="rename")
    await asked.get()
    client.cancel("rename")
    await refusal(renaming)
    await cancelled.wait()
