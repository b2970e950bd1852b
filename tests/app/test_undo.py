import pytest

from tests.support.claude import ClaudeSession
from tests.support.client import reason
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.library import Shelf, failure_of
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, assert_whole, titles
from title_lsp.agents.table import open_sources


def agents_title(session):
    [(source, ref)] = [
        (s, ref)
        for s in open_sources(None, {})
        for ref in s.candidates(session.id)
        if ref != session.id
    ]
    title = source.read_all(ref).summary.title
    return title and title.text


@pytest.mark.parametrize("start", [QwenSession, ClaudeSession, GeminiSession])
def test_undo_walks_back_through_renames_and_a_clear(shelf, project, start):
    session = start(project).talk()
    assert "previous" not in shelf.rename(session, "First")
    assert shelf.rename(session, "Second")["previous"] == {
        "title": "First",
        "titleSource": "manual",
    }
    cleared = shelf.rename(session, None)
    assert (cleared.get("title"), cleared["held"], agents_title(session)) == (None, False, None)
    assert shelf.history(session) == [None, "Second", "First"]

    for expected in ("Second", "First", None):
        assert shelf.undo()["sessions"] == [
            {"sessionId": session.id, "agent": shelf.row(session)["agent"]}
        ]
        assert (shelf.title(session)[0], agents_title(session)) == (expected, expected)
    assert failure_of(shelf.undo).reason == "nothing_to_undo"
    assert failure_of(shelf.undo, session).reason == "nothing_to_undo"


def test_undo_brings_back_the_agents_own_title_as_it_was(shelf, project):
    session = QwenSession(project).talk().title("Older").title("", None).title("Its guess", "auto")
    shelf.rename(session, "Mine")
    assert shelf.history(session) == ["Mine", "Its guess", "Older"]
    shelf.undo(session)
    assert shelf.title(session) == ("Its guess", "auto")
    assert titles(session.path)[-1] == {"customTitle": "Its guess", "titleSource": "auto"}
    assert_whole(session.path)


def test_undoing_a_run_leaves_what_changed_since(project, model):
    shelf = Shelf(project, **model.settings)
    named = QwenSession(project).talk()
    shelf.rename(named, "Before the run")
    plain, renamed_here, renamed_there, deleted = (QwenSession(project).talk() for _ in range(4))
    assert shelf.title_all()["titled"] == 4
    shelf.rename(renamed_here, "Mine")
    renamed_there.title("Typed there")
    deleted.path.unlink()

    result = shelf.undo(run_only=True)
    assert (result["restored"], "3" in result["note"]) == (1, True)
    shown = [shelf.title(each)[0] for each in (named, plain, renamed_here, renamed_there)]
    assert shown == ["Before the run", None, "Mine", "Typed there"]
    shelf.undo()
    assert shelf.title(renamed_here) == (TITLE, "auto")
    shelf.undo()
    assert shelf.title(named) == (None, None)


def test_undo_never_replaces_a_name_that_was_typed_in_the_agent(shelf, project):
    session = QwenSession(project).talk()
    shelf.rename(session, "Mine")
    session.title("Typed there")
    assert "changed since" in str(failure_of(shelf.undo, session))
    assert (shelf.undo()["restored"], shelf.title(session)[0]) == (0, "Typed there")


def test_local_guess_comes_back_local(project):
    shelf, session = Shelf(project, fastModel="builtin"), QwenSession(project).talk()
    shelf.title_all()
    guess = shelf.title(session)
    shelf.rename(session, "Mine")
    shelf.undo()
    assert (shelf.title(session), shelf.row(session)["held"]) == (guess, True)
    assert agents_title(session) is None
    assert shelf.title_all(redo=True)["untitled"] == 1


def test_held_rename_and_clear_can_be_undone_and_are_delivered(shelf, project):
    session = QwenSession(project).talk().title("Theirs")
    entry = session.register()
    shelf.rename(session, "Mine")
    shelf.undo()
    assert (shelf.title(session)[0], shelf.row(session)["held"]) == ("Theirs", False)
    assert "has the session open" in shelf.rename(session, None)["heldReason"]
    assert (shelf.title(session)[0], agents_title(session)) == (None, "Theirs")
    entry.unlink()
    assert (shelf.row(session)["held"], agents_title(session)) == (False, None)
    session.title("Theirs")
    assert shelf.title(session)[0] == "Theirs"


def test_clear_says_when_the_agent_keeps_its_title(shelf, project):
    session = CodexSession(project).talk().title("Theirs")
    result = shelf.rename(session, None)
    assert (result["held"], "cannot clear" in result["heldReason"]) == (True, True)
    assert shelf.title(session)[0] is None
    session.title("A new one")
    assert shelf.title(session)[0] == "A new one"


async def test_one_process_undoes_anothers_and_a_cleared_session_stays_so(serve, cli, model):
    client = await serve(model.settings)
    assert await reason(client.request("session/undo")) == "nothing_to_undo"
    await client.turn()
    await client.title_of(title=TITLE)
    renamed = cli("rename", "s1", "Mine")
    assert (renamed.stdout, f'was "{TITLE}"' in renamed.stderr) == ("Mine\n", True)
    assert (await client.request("session/undo"))["restored"] == 1
    await client.row(title=TITLE, titleSource="auto")

    assert "title" not in await client.rename(clear=True)
    assert client.titles[-1] == {"sessionId": "s1", "agent": "editor", "held": False}
    assert await client.turn() == "cleared"
    kinds = [line.split("\t")[1:] for line in cli("history", "s1").stdout.splitlines()]
    assert kinds == [["cleared", ""], ["auto", TITLE], ["manual", "Mine"], ["auto", TITLE]]
    assert TITLE in cli("undo").stdout
    assert len(model.calls) == 1
