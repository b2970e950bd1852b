import asyncio

import pytest

from tests.support.client import EXCHANGE, eventually, reason, refusal
from tests.support.limits import unprivileged
from tests.support.model import TITLE, failing, titled
from tests.support.qwen import QwenSession, assert_whole, debug_lines, fed_path, titles

MINE = {"customTitle": "Mine", "titleSource": "manual"}


async def quiet_server(serve, model, **options):
    client = await serve({**model.settings, "autoTitle": False}, **options)
    await client.turn()
    return client


async def test_grammar(serve, model):
    client = await quiet_server(serve, model)
    model.script = [titled("coupon-rounding-fix"), titled()]
    previous = None
    for args, title, source in [
        ("  Billing  spike ", "Billing  spike", "manual"),
        ("", "coupon-rounding-fix", "manual"),
        ("--auto", TITLE, "auto"),
        ("-- --literal", "--literal", "manual"),
        ("-- --auto", "--auto", "manual"),
        ("-v means verbose.", "-v means verbose.", "manual"),
        ("Try --auto", "Try --auto", "manual"),
    ]:
        result = await client.rename(args=args)
        assert result.pop("previous", None) == previous
        assert result.pop("change")
        assert result == {"sessionId": "s1", "title": title, "titleSource": source, "held": False}
        previous = {"title": title, "titleSource": source}
        assert titles(fed_path())[-1] == {"customTitle": title, "titleSource": source}
    for args in ("--force", "--auto please", "--autox"):
        error = await refusal(client.rename(args=args))
        assert (error.code, error.data["reason"]) == (-32602, "unknown_flag")
        assert "Usage: /rename" in error.message
    assert_whole(fed_path())


async def test_typed_title_is_kept_as_typed_less_what_a_terminal_would_obey(serve, model):
    client = await quiet_server(serve, model)
    typed = '\x1b[31m"Why\x1b]8;;http://x\x07 *this*?"\u202e\nnow\x00 '
    assert (await client.rename(title=typed))["title"] == '"Why *this*?" now'
    assert (await client.rename(title="😀" * 100))["title"] == "😀" * 100
    for title in ("", " \x1b[0m ", "\u200b\u200b", "\u3164 \u2060", "😀" * 100 + "x"):
        assert await reason(client.rename(title=title)) == "invalid_title"
    assert await reason(client.rename(args="--")) == "invalid_title"


async def test_commands(serve, model):
    client = await quiet_server(serve, model)
    assert (await client.command("title-lsp.rename", sessionId="s1", args="Mine"))[
        "title"
    ] == "Mine"
    assert (await client.command("title-lsp.renameAuto", sessionId="s1"))["titleSource"] == "auto"
    assert [row["title"] for row in (await client.command("title-lsp.list"))["sessions"]] == [TITLE]
    assert await reason(client.command("title-lsp.other")) == "invalid_params"


async def test_reasons_for_a_failed_rename(serve, model):
    client = await quiet_server(serve, model)
    await client.turn("mute", EXCHANGE[1:])
    model.script = [failing(), titled("word " * 30)]
    assert await reason(client.rename("nobody", title="x")) == "not_found"
    assert await reason(client.rename("../../x", title="x")) == "not_found"
    assert await reason(client.rename("mute", auto=True)) == "empty_history"
    assert await reason(client.rename(auto=True)) == "model_error"
    assert await reason(client.rename(auto=True)) == "empty_result"
    client.configure()
    error = await refusal(client.rename(auto=True))
    assert (error.code, error.data["reason"]) == (-32803, "no_fast_model")
    assert (len(model.calls), client.titles) == (2, [])


async def test_typed_name_wins_against_a_call_in_a_second_server(serve, model):
    model.holding = True
    guessing, typing = await serve(model.settings), await serve()
    await guessing.turn()
    call = await model.call()
    await typing.rename(title="Mine")
    await call.closed()
    await guessing.title_of()
    assert [change["title"] for change in guessing.titles] == ["Mine"]
    assert (titles(fed_path()), debug_lines()) == ([MINE], [])


@pytest.mark.parametrize("noticed_first", [True, False])
async def test_name_appended_by_another_program_wins(serve, model, project, noticed_first):
    model.holding = True
    client = await serve(model.settings)
    session = QwenSession(project).talk()
    call = await model.call()
    if noticed_first:
        session.title("Mine")
        await call.closed()
    else:
        # With the indexer stopped, only the check at the moment of writing can see the name.
        with client.indexer_suspended():
            session.title("Mine")
            call.release()
            await client.attempts_under_way(0)
    await client.row(session.id, title="Mine")
    assert titles(session.path) == [MINE]


@pytest.mark.parametrize("noticed_first", [True, False])
async def test_typed_name_aborts_an_auto_in_a_second_server(serve, model, noticed_first):
    generating, typing = await quiet_server(serve, model), await serve()
    if not noticed_first:
        await typing.rename(title="Mine")  # The same name again changes no row, but is a choice.
    model.holding = True
    auto = generating.rename(auto=True)
    call = await model.call()
    await typing.rename(title="Mine")
    await call.closed() if noticed_first else call.release()
    assert await reason(auto) == "aborted"
    assert all(title == MINE for title in titles(fed_path()))


async def test_agents_own_auto_title_does_not_abort_an_auto(serve, model, project):
    session = QwenSession(project).talk()
    client = await serve(model.settings)
    model.holding = True
    auto = client.rename(session.id, auto=True)
    call = await model.call()
    session.title("Their guess", "auto")
    await client.title_of(session.id)
    call.release()
    assert (await auto)["title"] == TITLE


async def test_refused_rename_leaves_the_generation_running(serve, model):
    model.holding = True
    client = await serve(model.settings)
    await client.turn()
    call = await model.call()
    assert await reason(client.rename(title=" ")) == "invalid_title"
    call.release()
    assert (await client.title_of())["title"] == TITLE


async def test_requests_take_effect_in_the_order_sent(serve):
    client = await serve()
    sent = [client.request("session/turn", sessionId="s1", messages=EXCHANGE)]
    sent += [client.rename(title=f"Name {number}") for number in range(10)]
    await asyncio.gather(*sent)
    assert [t["customTitle"] for t in titles(fed_path())] == [f"Name {n}" for n in range(10)]


@pytest.mark.parametrize("kind", ["fed", "found"])
async def test_failed_write_leaves_the_old_title_and_notifies_no_one(serve, model, project, kind):
    found = QwenSession(project).talk()
    client = await quiet_server(serve, model, command=unprivileged("title-lsp"))
    onlooker = await serve()
    session_id, path = ("s1", fed_path()) if kind == "fed" else (found.id, found.path)
    await client.rename(session_id, title="Mine")
    path.chmod(0o400)

    error = await refusal(client.rename(session_id, title="Lost"))
    assert error.data["reason"] == "write_failed"
    assert "Permission denied" in error.message
    assert (await client.row(session_id))["title"] == "Mine"

    path.chmod(0o600)
    await client.rename(session_id, title="Later")
    for server in (client, onlooker):
        await server.title_of(session_id, title="Later")
        assert [change["title"] for change in server.titles] == ["Mine", "Later"]


async def test_failed_background_write_is_only_logged(serve, model):
    model.holding = True
    client = await serve(model.settings, command=unprivileged("title-lsp"))
    await client.turn()
    fed_path().chmod(0o400)
    (await model.call()).release()
    [line] = await eventually(debug_lines)
    assert "write_failed" in line
    assert (client.titles, client.shown) == ([], [])
