import asyncio

import pytest

from tests.providers.conftest import DIALOG
from tests.providers.replies import AS_JSON
from tests.support.model import TITLE
from title_lsp.errors import Failure, ModelError
from title_lsp.providers.model import model_info
from title_lsp.settings import Settings
from title_lsp.titling.titler import Titler


async def title_from(results, asked, fast_model="editor", **settings):
    async def ask_editor(params):
        asked.append(params)
        return results.pop(0) if results else await asyncio.Future()

    return await Titler(ask_editor).title(DIALOG, Settings(fast_model=fast_model, **settings))


@pytest.mark.parametrize("text", [AS_JSON, f"```json\n{AS_JSON}\n```", f'"{TITLE}."'])
async def test_the_editor_gets_the_prompt_and_gives_the_title(text):
    asked = []
    assert await title_from([{"text": text}], asked) == TITLE
    [params] = asked
    roles = [message["role"] for message in params["messages"]]
    assert (list(params), roles[:3]) == (["messages"], ["system", "user", "assistant"])
    assert DIALOG[0].text in params["messages"][-1]["content"]


async def test_a_named_model_and_a_second_try_after_a_copied_example():
    asked = []
    results = [{"text": "Fix avatar upload hang in Safari"}, {"text": AS_JSON}]
    assert await title_from(results, asked, "editor:vendor/tiny:1") == TITLE
    assert [params["model"] for params in asked] == ["vendor/tiny:1"] * 2


@pytest.mark.parametrize(
    ("results", "reason"),
    [
        ([None], "model_error"),
        ([{"text": 5}], "model_error"),
        ([], "model_error"),
        ([{"text": ""}], "empty_result"),
        ([{"text": "Sorry, I can't assist with that."}], "empty_result"),
    ],
)
async def test_what_is_no_title(results, reason):
    with pytest.raises(Failure) as raised:
        await title_from(list(results), [], timeout_seconds=0.05)
    assert raised.value.reason == reason


async def test_with_no_editor_it_cannot_work():
    settings = Settings(fast_model="editor")
    assert model_info(settings).host
    with pytest.raises(ModelError, match="only inside an editor") as raised:
        await Titler().title(DIALOG, settings)
    assert (raised.value.needs_setup, raised.value.remedy) == (True, "choose_model")
