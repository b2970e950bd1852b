import os
from pathlib import Path

import pytest

from tests.support.client import EXCHANGE, eventually, exchange
from tests.support.model import TITLE, failing, titled
from tests.support.qwen import QwenSession, assert_whole, debug_lines, fed_path, records, titles

AUTO = {"customTitle": TITLE, "titleSource": "auto"}


async def test_first_reply_gives_one_call_one_record_and_one_notification(serve, model):
    client = await serve(model.settings)
    assert await client.turn(messages=EXCHANGE[:1]) == "no_reply"
    assert await client.turn(messages=EXCHANGE[1:]) == "started"
    await client.title_of()
    assert await client.turn() == "has_title"

    assert titles(fed_path()) == [AUTO]
    assert b'"subtype":"custom_title"' in fed_path().read_bytes()
    assert_whole(fed_path())
    await client.stop()
    assert client.titles == [
        {"sessionId": "s1", "agent": "editor", "title": TITLE, "titleSource": "auto", "held": False}
    ]
    assert len(model.calls) == 1
    assert debug_lines() == []


async def test_restart_keeps_title_and_source_and_calls_nothing(serve, model):
    first = await serve(model.settings)
    await first.turn()
    await first.title_of()
    await first.stop()

    second = await serve(model.settings)
    row = await second.row()
    assert (row["title"], row["titleSource"], row["label"]) == (TITLE, "auto", TITLE)
    assert await second.turn() == "has_title"
    assert (len(model.calls), second.titles) == (1, [])


async def test_turn_does_not_wait_for_the_model_and_a_second_is_in_flight(serve, model):
    model.holding = True
    one, other = await serve(model.settings), await serve(model.settings)
    assert await one.turn() == "started"
    await model.call()
    assert await one.turn() == "in_flight"
    assert await other.turn() == "in_flight"
    model.release_all()
    await other.title_of()
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    "parts",
    [[{"functionCall": {"name": "read"}}], [{"text": "Hmm", "thought": True}], [{"text": " \n"}]],
)
async def test_reply_without_visible_text_starts_nothing(serve, model, parts):
    client = await serve(model.settings)
    assert (
        await client.turn(messages=[EXCHANGE[0], {"role": "model", "parts": parts}]) == "no_reply"
    )


async def test_guards_apply_in_order(serve, model):
    client = await serve({"autoTitle": False, "interactive": False})
    assert await client.turn() == "non_interactive"
    client.configure(autoTitle=False)
    assert await client.turn(interactive=False) == "non_interactive"
    assert await client.turn() == "disabled"
    client.configure()
    assert await client.turn() == "no_fast_model"
    await client.rename(title="Mine")
    assert await client.turn(interactive=False) == "has_title"
    client.configure(**model.settings)
    assert await client.turn("s2") == "started"


@pytest.mark.parametrize("variable", ["QWEN_DISABLE_AUTO_TITLE", "TITLE_LSP_DISABLE_AUTO_TITLE"])
async def test_variable_turns_auto_titles_off_but_not_renames(serve, model, variable):
    client = await serve({**model.settings, "autoTitle": True}, env={variable: "1"})
    assert await client.turn() == "disabled"
    assert (await client.rename(auto=True))["title"] == TITLE


async def test_answers_that_are_no_title_get_three_calls_and_the_user_sees_nothing(serve, model):
    model.default = titled("word " * 30)
    client = await serve(model.settings)
    for attempt in (1, 2, 3):
        assert await client.turn() == "started"
        await eventually(lambda attempt=attempt: len(debug_lines()) == attempt)
    assert await client.turn(interactive=False) == "attempt_cap"

    assert len(model.calls) == 3
    assert all("[WARN] [SESSION_TITLE] empty_result" in line for line in debug_lines())
    assert os.readlink(Path(os.environ["TITLE_LSP_HOME"], "debug", "latest.txt")) == "s1.txt"
    assert (client.shown, client.titles, titles(fed_path())) == ([], [], [])

    model.default = titled()
    client.configure(**model.settings, timeoutSeconds=20)
    assert await client.turn() == "started"
    await client.title_of()


async def test_key_reaches_the_model_and_no_file(serve, model, home, capfd):
    key = "hunter2-" + "k" * 20
    model.default = failing(401, f"Bad key {key}")
    client = await serve({**model.settings, "apiKey": key})
    await client.turn()
    await eventually(debug_lines)
    await client.stop()
    assert model.calls[0].headers["authorization"] == f"Bearer {key}"
    assert not [p for p in home.rglob("*") if p.is_file() and key.encode() in p.read_bytes()]
    assert key not in capfd.readouterr().err


async def test_model_is_sent_the_request_and_nothing_hidden(serve, model):
    client = await serve(model.settings)
    typed = "<system-reminder>INJECTED</system-reminder>Speed up the invoice export"
    hidden = [
        {"text": "THOUGHT", "thought": True},
        {"text": "SIGNED", "thoughtSignature": "c2ln"},
        {"functionCall": {"name": "CALLED"}},
    ]
    await client.turn(
        messages=[
            {"role": "user", "text": typed},
            {"role": "model", "parts": hidden},
            {"role": "tool", "parts": [{"functionResponse": {"output": "OUTPUT"}}]},
            {"role": "tool", "text": "OUTPUT"},
            {"role": "assistant", "text": "A very long explanation. " * 2000},
        ]
    )
    call = await model.call()
    assert "User: Speed up the invoice export" in call.user_text
    for word in ("INJECTED", "THOUGHT", "SIGNED", "CALLED", "OUTPUT"):
        assert word not in str(call.body)


async def test_model_is_sent_the_new_topic(serve, model):
    client = await serve({**model.settings, "autoTitle": False})
    await client.turn(messages=exchange("Fix the coupon rounding. " * 20, "Rounded. " * 200) * 12)
    await client.turn(messages=exchange("Now migrate the invoices to Postgres", "Migrated. " * 300))
    await client.rename(auto=True)
    assert "migrate the invoices to Postgres" in model.calls[0].user_text


async def test_found_reply_is_titled_in_the_agents_file(serve, model, project):
    client = await serve(model.settings)
    session = QwenSession(project).talk()
    before = session.path.stat().st_mtime_ns
    change = await client.title_of(session.id)

    assert (change["agent"], change["held"]) == ("qwen", False)
    assert titles(session.path) == [AUTO]
    assert records(session.path)[-1]["parentUuid"] == session.leaf
    assert session.path.stat().st_mtime_ns == before


async def test_only_new_replies_in_the_workspace_trigger(serve, model, project, home):
    old, resumed = QwenSession(project).talk(), QwenSession(project).talk()
    client = await serve(model.settings)
    old.user("A prompt is no reply")
    elsewhere = QwenSession(home / "shop-other").talk()
    headless = QwenSession(project, headless=True).talk()
    restored = QwenSession(project, base=home / "backup").talk()
    os.utime(restored.path, (1e9, 1e9))
    restored.path.rename(old.path.with_name(restored.path.name))
    await client.rows(lambda rows: {elsewhere.id, headless.id, restored.id} <= rows.keys())

    resumed.talk("And the tax?")
    await client.title_of(resumed.id)
    assert len(model.calls) == 1


@pytest.mark.parametrize("open_home", [False, True])
async def test_nothing_found_is_titled_unasked_without_a_project(serve, model, project, open_home):
    client = await serve(model.settings, folders=[project.parent] if open_home else [])
    session = QwenSession(project).talk()
    await client.rows(lambda rows: session.id in rows, scope="workspace")
    await client.turn(messages=exchange("Document the refund flow"))
    await client.title_of()
    assert ["refund flow" in call.user_text for call in model.calls] == [True]


async def test_two_servers_watching_one_session_make_one_call(serve, model, project):
    servers = [await serve(model.settings), await serve(model.settings)]
    sessions = [QwenSession(project).talk() for _ in range(5)]
    for server in servers:
        for session in sessions:
            await server.title_of(session.id)
    assert len(model.calls) == 5
    assert [titles(session.path) for session in sessions] == [[AUTO]] * 5
