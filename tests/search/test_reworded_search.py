import json

import pytest

from tests.providers.agents import all_calls, install_stand_ins
from tests.support.claude import ClaudeSession
from tests.support.client import refusal
from tests.support.model import WORDINGS, failing
from tests.support.qwen import QwenSession
from tests.support.shelf import marked

KEY = "sk-proj-Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hf1Js5Pg0Ya"


@pytest.fixture
def sessions(project):
    meant = QwenSession(project).talk("Login failure", "An authentication error: token expired")
    return meant.id, QwenSession(project).talk("The chart is broken").id


@pytest.fixture
async def client(serve, model, sessions):
    await (client := await serve({**model.settings, "autoTitle": False})).page()
    return client


def ids(result):
    return [row["sessionId"] for row in result["sessions"]]


async def test_wordings_are_searched_only_on_request(client, model, sessions):
    query = {"query": f"sign-in broken {KEY} in:shop", "filterWords": True}
    plain = await client.request("session/search", **query)
    assert (ids(plain), plain["suggestReword"], model.calls) == ([sessions[1]], True, [])

    first = await client.request("session/search", **query, reword=True, limit=1)
    rest = await client.request("session/search", **query, cursor=first["nextCursor"])
    assert (ids(first) + ids(rest), first["queries"]) == (list(sessions), list(WORDINGS))
    [call] = model.calls
    assert call.user_text == "sign-in broken [secret]"
    assert not any(word in json.dumps(call.body) for word in ("chart", "token expired", "shop"))

    stops = await client.request("session/matches", sessionId=sessions[0], **query)
    assert marked(stops["matches"][0]) == "[Login failure]"


async def test_a_good_result_does_not_offer_rewording(client, project):
    for _ in range(3):
        QwenSession(project).talk()
    await client.page(lambda rows: len(rows) == 5)
    assert "suggestReword" not in await client.request("session/search", query="cart coupon")


async def test_a_failure_leaves_the_plain_results(client, model, sessions):
    model.default = failing(401, "bad key")
    result = await client.request("session/search", query="sign-in broken", reword=True)
    assert (ids(result), "queries" in result) == ([sessions[1]], False)
    assert result["note"].startswith("The query was not reworded.")


async def test_cancelling_closes_the_call(client, model):
    model.holding = True
    asking = client.request("session/search", "slow", query="sign-in broken", reword=True)
    call = await model.call()
    client.cancel("slow")
    assert (await refusal(asking)).code == -32800
    await call.closed()


async def test_the_model_is_told_the_scripts_of_the_history(client, model, project):
    for _ in range(3):
        QwenSession(project).talk("Почему не работает вход в систему")
    await client.page(lambda rows: len(rows) == 5)
    await client.request("session/search", query="sign-in broken", reword=True)
    assert "Cyrillic" in model.calls[0].body["messages"][0]["content"]


def test_find_shows_the_wordings_apart_from_the_rows(cli, model, sessions):
    flags = ["--model", model.settings["fastModel"], "--base-url", model.url]
    done = cli("find", "--reword", "sign-in broken", *flags)
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == list(sessions)
    assert "; ".join(WORDINGS) in done.stderr
    done = cli("find", "--reword", "sign-in broken", "--model", "builtin")
    assert (done.stdout.split("\t")[0], "needs a model" in done.stderr) == (sessions[1], True)


def test_the_agent_with_most_sessions_is_asked_and_named(cli, project, sessions):
    install_stand_ins("claude", "qwen", says=json.dumps({"queries": WORDINGS}))
    for _ in range(4):
        ClaudeSession(project).talk()
    QwenSession(project).talk()
    plain = cli("find", "--json", "--model", "agent", "sign-in broken")
    assert (json.loads(plain.stdout)["suggestReword"], all_calls()) == (True, [])
    done = cli("find", "--reword", "--model", "agent", "sign-in broken")
    assert [call["name"] for call in all_calls()] == ["claude"]
    assert "from Claude Code" in done.stderr
