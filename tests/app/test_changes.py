"""Undo and redo of one named change, marks included."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.client import reason
from tests.support.codex import CodexSession, install_codex
from tests.support.library import Shelf, failure_of
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, titles
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.app.titles.selecting import BacklogRequest

TITLE_ALL = "title-lsp.titleAll"


def marks(shelf, session):
    return {name for name in ("pinned", "hidden") if shelf.row(session).get(name)}


async def test_each_window_undoes_its_own_run(serve, model, project, home):
    here, there = QwenSession(project).talk(), QwenSession(home / "blog").talk()
    first, second = await serve(model.settings), await serve(model.settings, folders=[there.cwd])
    change = (await first.command(TITLE_ALL))["change"]
    named = "run-of-the-second-window"
    assert (await second.command(TITLE_ALL, change=named))["change"] == named
    assert await reason(second.command(TITLE_ALL, change=named)) == "invalid_params"

    undone = await first.request("session/undo", change=change)
    assert undone["sessions"] == [{"sessionId": here.id, "agent": "qwen"}]
    rows = await first.rows()
    assert (rows[here.id].get("title"), rows[there.id]["title"]) == (None, TITLE)
    for spent in (change, "unknown", ""):
        assert await reason(first.request("session/undo", change=spent)) == "nothing_to_undo"

    await second.request("session/undo", change=named)
    assert (await first.request("session/redo", change=change))["change"] == change
    rows = await first.rows()
    assert (rows[here.id]["titleSource"], rows[there.id].get("title")) == ("auto", None)


async def test_one_undo_takes_back_many_marks_and_no_title(serve, project):
    sessions = [QwenSession(project).talk() for _ in range(3)]
    client = await serve()
    await client.rename(sessions[0].id, title="Mine")
    single = await client.request("session/mark", sessionId=sessions[2].id, hidden=True)
    names = [{"sessionId": each.id, "agent": "qwen"} for each in sessions]
    many = await client.request("session/markAll", sessions=names, hidden=True)
    assert (many["marked"], await client.rows()) == (2, {})

    undone = await client.request("session/undo")
    assert (undone["change"], undone["marks"]) == (many["change"], {"hidden": False})
    rows = await client.rows()
    assert (len(rows), rows[sessions[0].id]["title"]) == (2, "Mine")
    await client.request("session/undo", change=single["change"])
    assert len(await client.rows()) == 3


def test_undo_and_redo_walk_through_titles_and_marks_in_order(shelf, project):
    session = QwenSession(project).talk()
    steps = [
        lambda: shelf.rename(session, "First"),
        lambda: shelf.call("mark", session, pinned=True),
        lambda: shelf.call("mark", session, hidden=True),
        lambda: shelf.rename(session, "Second"),
        lambda: shelf.rename(session, None),
        lambda: shelf.call("mark", session, pinned=False, hidden=False),
    ]

    def state():
        in_agent = titles(session.path)[-1:] or [{"customTitle": ""}]
        return shelf.title(session), marks(shelf, session), in_agent[0]["customTitle"]

    states = [state()] + [step() and state() for step in steps]
    for _ in range(2):
        assert [shelf.undo() and state() for _ in steps] == states[-2::-1]
        assert failure_of(shelf.undo).reason == "nothing_to_undo"
        assert [shelf.open().redo() and state() for _ in steps] == states[1:]
        assert failure_of(shelf.open().redo).reason == "nothing_to_undo"


def test_a_change_that_a_later_one_covers_waits_for_that_ones_undo(shelf, project):
    session = QwenSession(project).talk()
    first, second = (shelf.rename(session, name)["change"] for name in ("First", "Second"))
    pin = shelf.call("mark", session, pinned=True)["change"]
    hide, *_ = (shelf.call("mark", session, hidden=to)["change"] for to in (True, False, True))
    assert [shelf.undo(change=each)["restored"] for each in (first, hide, pin)] == [0, 0, 1]
    assert (shelf.title(session)[0], marks(shelf, session)) == ("Second", {"hidden"})
    assert [shelf.undo(change=each)["restored"] for each in (second, first)] == [1, 1]
    assert shelf.title(session)[0] is None


def test_redo_never_replaces_a_newer_name(shelf, project):
    session = QwenSession(project).talk()
    shelf.rename(session, "Mine")
    shelf.undo()
    session.title("Typed there")
    assert (shelf.open().redo()["restored"], shelf.title(session)[0]) == (0, "Typed there")


def test_redo_never_replaces_a_newer_mark(shelf, project):
    session = QwenSession(project).talk()
    for hidden in (True, False):
        shelf.call("mark", session, hidden=hidden)
    shelf.undo()
    for hidden in (False, True):
        shelf.call("mark", session, hidden=hidden)
    assert (shelf.open().redo()["restored"], marks(shelf, session)) == (0, {"hidden"})


async def test_preview_does_not_send_a_session_that_was_hidden_since_the_plan(project, model):
    session, shelf = QwenSession(project).talk(), Shelf(project, **model.settings)
    library = shelf.open()
    backlog = await library.plan_titles(BacklogRequest(EVERYTHING))
    shelf.call("mark", session, hidden=True)
    outcome = await library.closing(backlog.preview(backlog.sessions[0]))
    assert ("hidden" in str(outcome), model.calls) == (True, [])


def test_undoing_a_pin_keeps_the_only_copy(shelf, project):
    spare, deleted = QwenSession(project).talk(), QwenSession(project).talk("Remember the zebra")
    library = shelf.open()
    library.mark_all([library.find(spare.id), library.find(deleted.id)], pinned=True)
    deleted.path.unlink()
    assert "kept copy stays" in shelf.undo()["note"]
    assert [shelf.call("has_copy", each) for each in (spare, deleted)] == [False, True]
    assert list(shelf.rows(query="zebra")) == [deleted.id]


def as_released(home):
    """Leave the ledger with only the columns that the last release had."""
    added = {"decisions": "change undo root turns erased position", "marks": "decision last_title"}
    with closing(sqlite3.connect(home / "title-lsp/ledger.db", isolation_level=None)) as ledger:
        ledger.execute("DELETE FROM decisions WHERE decision IN (SELECT decision FROM marks)")
        for table, columns in added.items():
            for column in columns.split():
                ledger.execute(f"ALTER TABLE {table} DROP {column}")


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("settings", [{"agents": ["claude"]}, {}])
def test_an_undo_that_cannot_see_the_session_is_not_spent(project, home, settings, is_released):
    session = QwenSession(project, base=home / "work").talk()
    seeing = Shelf(homes={"qwen": [str(session.base)]})
    seeing.rename(session, "Mine")
    if is_released:
        as_released(home)
    result = Shelf(**settings).undo()
    assert (result["restored"], "1 session of qwen" in result["note"]) == (0, True)
    assert (seeing.undo()["restored"], seeing.title(session)[0]) == (1, None)


def test_a_released_ledger_opens_whole_and_stays_undoable(project, home, model):
    shelf = Shelf(**model.settings)
    named, *titled = (QwenSession(project).talk() for _ in range(3))
    for name in ("First", "Second", "Undone"):
        shelf.rename(named, name)
    shelf.undo()
    shelf.title_all()
    shelf.call("mark", named, pinned=True)
    before = shelf.rows()
    as_released(home)

    assert (shelf.rows(), shelf.problems) == (before, [])
    assert failure_of(shelf.open().redo).reason == "nothing_to_undo"
    assert [shelf.undo()["restored"] for _ in range(2)] == [2, 1]
    assert [shelf.title(each)[0] for each in (named, *titled)] == ["First", None, None]
    assert (shelf.open().redo()["restored"], shelf.title(named)[0]) == (1, "Second")
    assert marks(shelf, named) == {"pinned"}


async def test_says_before_the_run_and_at_each_undo_that_codex_keeps_titles(serve, model, project):
    install_codex()
    session = CodexSession(project).talk()
    client = await serve(model.settings)
    for _ in range(3):
        assert "cannot clear" in (await client.command(TITLE_ALL, dryRun=True))["note"]
        run = await client.command(TITLE_ALL)
        undone = await client.request("session/undo", change=run["change"])
        assert ("cannot clear" in undone["note"], session.stored_name()) == (True, TITLE)
    client.configure(fastModel="builtin")
    assert "note" not in await client.command(TITLE_ALL, dryRun=True)


async def test_undoing_a_run_leaves_background_titles_as_they_were(serve, model):
    client = await serve({**model.settings, "autoTitle": False})
    for name in ("plain", "cleared"):
        await client.turn(name)
    await client.rename("cleared", clear=True)
    for _ in range(2):
        assert (await client.command(TITLE_ALL))["titled"] == 2
        await client.request("session/undo")
    client.configure(**model.settings)
    client.titles.clear()
    assert [await client.turn(name) for name in ("plain", "cleared")] == ["started", "cleared"]
    await client.title_of("plain", title=TITLE)
    await client.request("session/undo", sessionId="plain")
    assert await client.turn("plain") == "cleared"


def test_commands_take_several_ids_or_a_pipe(cli, project):
    first, second, third = (QwenSession(project).talk() for _ in range(3))

    def listed():
        return {line.split("\t")[0] for line in cli("list").stdout.splitlines()}

    assert cli("hide", first.id, "no-such-id").returncode == 1
    assert cli("hide", first.id, second.id[:8], first.id).stdout == "Hid 2 sessions.\n"
    assert listed() == {third.id}
    assert cli("undo").stdout.startswith("Unhid 2 sessions.")
    assert cli("redo").stdout.startswith("Hid 2 sessions.")
    rows = "\ufeff" + cli("list", "--hidden").stdout.replace("\n", "\r\n\r\n")
    assert cli("unhide", "-", stdin=rows).stdout == "Unhid 2 sessions.\n"
    assert (len(listed()), cli("hide", "-").stdout) == (3, "Hid 0 sessions.\n")


def test_title_takes_several_ids_or_a_pipe_and_one_undo(shelf, cli, project, home, model):
    sessions = [QwenSession(folder).talk() for folder in (project, home / "blog", project, project)]
    first, elsewhere, typed, _ = sessions
    shelf.rename(typed, "Mine")
    title = "title", "--yes", "--model", model.settings["fastModel"], "--base-url", model.url
    assert cli(*title, first.id, "no-such-id").returncode == 1
    assert (cli(*title, "-").stdout, model.calls) == ("0 sessions to title.\n", [])

    assert "Titled 2 of 2" in cli(*title, first.id, "-", stdin=f"{elsewhere.id} {typed.id}").stdout
    assert [shelf.title(each)[0] for each in sessions] == [TITLE, TITLE, "Mine", None]
    cli("undo")
    assert [shelf.title(each)[0] for each in sessions] == [None, None, "Mine", None]
