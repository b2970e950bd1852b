"""Choosing a model from an editor, and an editor whose own model cannot be used."""

import tomllib

import pytest
from pygls.exceptions import JsonRpcException

from tests.providers.replies import AS_JSON
from tests.support.client import reason
from tests.support.model import TITLE

KEY = "sk_live_" + "a1B2c3D4" * 4


@pytest.fixture
def config(home):
    return home / "title-lsp" / "config.toml"


async def offered(client):
    return (await client.request("session/describe"))["offerTitles"]


async def test_a_chosen_model_is_saved_without_its_key_and_used_at_once(serve, model, config):
    client = await serve()
    assert await offered(client)
    chosen = await client.request("session/setModel", **model.settings, apiKey=KEY)
    assert chosen["fastModel"] == "compatible:scripted"
    assert tomllib.loads(config.read_text()) == model.settings
    assert await client.turn() == "started"
    await client.title_of(title=TITLE)
    assert not await offered(client)


async def test_a_bad_choice_or_one_with_a_key_is_not_saved(serve, config):
    client = await serve()
    for choice, why in [
        ({"fastModel": "nonsense"}, "no_fast_model"),
        ({"fastModel": "compatible:a"}, "no_fast_model"),
        ({"fastModel": "openai:a", "apiKeyEnv": KEY}, "invalid_params"),
        ({"fastModel": "vllm:a", "baseUrl": f"http://ann:{KEY}@localhost"}, "invalid_params"),
        ({"fastModel": "vllm:a", "baseUrl": "http://localhost/v1?code=abc"}, "invalid_params"),
    ]:
        assert await reason(client.request("session/setModel", **choice)) == why
    assert not config.exists()


async def test_an_earlier_url_is_offered_unless_it_holds_a_key(serve, model, config):
    config.parent.mkdir(exist_ok=True)
    config.write_text(f'fastModel = "vllm:a"\nbaseUrl = "{model.url}?code=abc"\n')
    client = await serve()
    await client.request("session/setModel", **model.settings)
    await client.request("session/setModel", fastModel="builtin")
    providers = (await client.request("session/describe"))["providers"]
    urls = {each["name"]: each["savedUrl"] for each in providers if "savedUrl" in each}
    assert urls == {"compatible": model.url}


async def test_the_result_names_a_stronger_layers_model(serve):
    client = await serve({"fastModel": "builtin"})
    assert await client.request("session/setModel", fastModel="agent") == {"fastModel": "builtin"}


async def test_a_declined_offer_is_remembered_by_every_server(serve):
    first, second = await serve(), await serve()
    assert await offered(second)
    await first.request("session/declineOffer")
    assert not await offered(second)


async def test_an_editor_that_cannot_work_is_not_asked_again_until_the_user_asks(serve):
    client = await serve({"fastModel": "editor"})
    answers = [None, {"text": AS_JSON}, {"text": AS_JSON}]

    @client.lsp.feature("session/complete")
    def complete(params):
        if answer := answers.pop(0):
            return answer
        raise JsonRpcException("Declined.", -32803, {"reason": "cannot_work"})

    for session in ("first", "second"):
        await client.turn(session)
        await client.attempts_under_way(0)
    await client.until(lambda: client.shown)
    assert (len(answers), len(client.shown)) == (2, 1)
    assert (await client.rename("first", auto=True))["title"] == TITLE
    await client.turn("third")
    await client.title_of("third", title=TITLE)
