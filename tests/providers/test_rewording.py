import asyncio
import json

import pytest

from tests.providers.agents import install_stand_ins, last_call
from tests.providers.replies import anthropic, chat, gemini
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.model import WORDINGS, reworded
from title_lsp.errors import Failure
from title_lsp.providers.pool import ModelPool
from title_lsp.search.rewording import can_reword, reword
from title_lsp.settings import Settings
from title_lsp.titling.answers.scripts import main_scripts

ANSWER = {"queries": list(WORDINGS)}


@pytest.fixture
async def ask(model):
    pool = ModelPool(None)

    def ask(query="sign-in broken", fast_model="compatible:tiny", **options):
        return reword(pool, query, Settings(fast_model, model.url, "dummy"), **options)

    yield ask
    await pool.aclose()


async def test_only_the_masked_query_and_the_scripts_are_sent(ask, model):
    scripts = main_scripts(["修复登录失败的问题"] * 30 + ["Fix the login"] * 9 + ["Почини вход"])
    result = await ask("sign-in broken with password=hunter2Blue", scripts=scripts)
    assert result == (list(WORDINGS), "tiny")
    [system, user] = model.calls[0].body["messages"]
    assert user["content"] == "sign-in broken with password=[secret]"
    assert "Chinese, Latin." in system["content"]


@pytest.mark.parametrize(
    ("provider", "replies"),
    [
        ("anthropic", [anthropic({"type": "tool_use", "input": ANSWER})]),
        ("gemini", [gemini({"functionCall": {"args": ANSWER}})]),
        ("ollama", [chat(f"<think>Hm.</think>```json\n{json.dumps(ANSWER)}\n```")]),
        ("ollama", [chat("Sure"), chat("Sure"), chat(json.dumps(WORDINGS))]),
    ],
)
async def test_every_wire_format_gives_wordings(ask, model, provider, replies):
    model.script = list(replies)
    assert (await ask(fast_model=f"{provider}:tiny")).queries == list(WORDINGS)


async def test_wordings_are_few_short_plain_and_new(ask, model):
    bad = [5, None, "", "?!", "Sign-in broken", "long " * 99, "Sorry, I cannot help", "[secret]"]
    model.default = reworded(*bad, '"login"\n\x1b[31mfails', "LOGIN fails", "b", "c", "d")
    assert (await ask()).queries == ["login fails", "b", "c"]
    model.default = reworded(*bad)
    with pytest.raises(Failure, match="no usable wording"):
        await ask()


async def test_a_long_query_is_cut_and_an_empty_one_is_not_sent(ask, model):
    with pytest.raises(Failure, match="no words"):
        await ask(" ")
    await ask("word " * 9999)
    assert [len(call.user_text) <= 500 for call in model.calls] == [True]


async def test_cancelling_closes_the_socket(ask, model):
    model.holding = True
    task = asyncio.create_task(ask())
    call = await model.call()
    task.cancel()
    await call.closed()


@pytest.mark.parametrize("query", ["/clear the @/etc/hosts bug", " !touch x"])
async def test_the_named_agent_gets_a_query_that_is_not_a_command(ask, query):
    install_stand_ins("claude", "codex", says=json.dumps(ANSWER))
    assert await ask(query, "agent", agent="codex") == (list(WORDINGS), "Codex")
    assert last_call()["name"] == "codex"
    assert last_call()["input"] == "Text: " + query.strip().replace("@", "＠")


async def test_with_no_session_of_such_an_agent_an_installed_one_is_named(ask):
    install_stand_ins("codex", says=json.dumps(ANSWER))
    assert await ask(fast_model="agent") == (list(WORDINGS), "Codex")


def test_find_asks_the_agent_with_most_sessions_and_names_it(cli, project):
    install_stand_ins("claude", "codex", says=json.dumps(ANSWER))
    ClaudeSession(project).talk("Fix the login failure")
    for _ in range(2):
        CodexSession(project).talk("修复购物车里的优惠券")
    done = cli("find", "--reword", "cannot enter, password: marmalade", "--model", "agent")
    assert ("Codex" in done.stderr, "login failure" in done.stdout) == (True, True)
    assert (last_call()["name"], last_call()["input"]) == (
        "codex",
        "cannot enter, password: [secret]",
    )


@pytest.mark.parametrize("fast_model", [None, "builtin"])
async def test_it_needs_a_real_model(ask, fast_model):
    assert can_reword(Settings("agent"))
    assert not can_reword(Settings(fast_model))
    with pytest.raises(Failure) as raised:
        await ask(fast_model=fast_model)
    assert (raised.value.reason, raised.value.remedy) == ("no_fast_model", "choose_model")
