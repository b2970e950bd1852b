"""Auto titles that their session has outgrown, and their renewal."""

import time

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession, install_codex
from tests.support.gemini import GeminiSession
from tests.support.library import Shelf
from tests.support.model import TITLE, titled
from tests.support.qwen import QwenSession
from title_lsp.times import epoch_time

TITLE_ALL = "title-lsp.titleAll"
RENEWED = "Move invoice export to a queue"


def go_on(session, turns):
    for number in range(turns):
        session.talk(f"Move the invoice export to a queue, part {number}")
    return session


def outgrown(project, minutes_ago=0, source="auto"):
    session = QwenSession(project, time=epoch_time(time.time() - 60 * minutes_ago))
    return go_on(session.talk().title("Their first guess", source), 5)


@pytest.mark.parametrize("start", [QwenSession, ClaudeSession, GeminiSession, CodexSession])
def test_our_title_goes_stale_is_renewed_and_comes_back_stale(project, model, start):
    install_codex()
    shelf, session = Shelf(**model.settings), start(project).talk()

    def state():
        return shelf.row(session)["title"], "stale" in shelf.row(session)

    shelf.title_all()
    go_on(session, 4)
    assert (state(), shelf.title_all(stale=True)["untitled"]) == ((TITLE, False), 0)
    go_on(session, 1)
    assert (state(), shelf.title_all()["untitled"]) == ((TITLE, True), 0)
    model.default = titled(RENEWED)
    assert (shelf.title_all(stale=True)["titled"], state()) == (1, (RENEWED, False))
    assert "invoice export" in model.calls[-1].user_text
    assert (shelf.undo()["restored"], state()) == (1, (TITLE, True))
    assert (shelf.open().redo()["restored"], state()) == (1, (RENEWED, False))


def test_the_same_title_again_is_no_longer_stale(project, model):
    shelf, session = Shelf(**model.settings), QwenSession(project).talk().title(TITLE, "auto")
    assert shelf.row(go_on(session, 5))["stale"]
    shelf.title_all(stale=True)
    assert "stale" not in shelf.row(session)


def test_an_agents_title_counts_from_where_it_first_appears(project, model, cli):
    shelf, session = Shelf(), go_on(ClaudeSession(project), 3).title("Their first guess")
    assert "stale" not in shelf.row(go_on(session, 5).title("Their first guess"))
    assert shelf.row(go_on(session, 1))["stale"]
    others = [outgrown(project, source="manual"), outgrown(project, source=None)]
    others.append(go_on(CodexSession(project).talk().title("Their first guess"), 9))

    flags = "--model", model.settings["fastModel"], "--base-url", model.url
    assert "Titled 1 of 1" in cli("title", "--stale", "--yes", *flags).stdout
    session.title("Their first guess")  # Claude Code repeats its title when it exits.
    assert [shelf.title(each)[0] for each in (session, *others)] == [
        TITLE,
        *["Their first guess"] * 3,
    ]
    shelf.undo()
    assert (shelf.title(session), shelf.row(session)["stale"]) == (
        ("Their first guess", "auto"),
        True,
    )


async def test_a_name_typed_during_a_renewal_stays(serve, model, project):
    session, model.holding = outgrown(project), True
    client = await serve(model.settings)
    running = client.command(TITLE_ALL, stale=True)
    await model.call()
    session.title("Their first guess", "manual")
    model.release_all()
    assert (await running)["titled"] == 0
    await client.row(session.id, title="Their first guess", titleSource="manual")


async def test_refresh_takes_quiet_sessions_of_the_workspace_once(serve, model, project, home):
    # Sessions are taken newest first, so `last` shows that the others were passed over.
    busy, hidden, quiet, last = (outgrown(project, minutes) for minutes in (1, 6, 8, 9))
    others = [busy, hidden, outgrown(home / "blog", 7), outgrown(project, 7, "manual")]
    client = await serve(model.settings)
    await client.request("session/mark", sessionId=hidden.id, hidden=True)
    assert (await client.row(quiet.id, stale=True), model.calls)[1] == []
    client.configure(**model.settings, refreshTitles=True)
    await client.title_of(last.id, title=TITLE)
    await client.row(quiet.id, title=TITLE)

    await client.request("session/undo", sessionId=quiet.id)
    later = outgrown(project, 10)
    client = await serve({**model.settings, "refreshTitles": True})
    await client.row(later.id, title=TITLE)
    rows = await client.rows(hidden=True) | await client.rows()
    assert {rows[each.id]["title"] for each in (quiet, *others)} == {"Their first guess"}
    assert len(model.calls) == 3
