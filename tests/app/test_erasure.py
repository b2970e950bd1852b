"""A session that is forgotten or deleted leaves no title in our files."""

import pytest

from tests.support.library import Shelf, failure_of
from tests.support.model import failing, titled
from tests.support.qwen import QwenSession
from title_lsp.session import Key

WORDS = ("aardvark", "bandicoot", "capybara", "dormouse", "echidna")


def words_in_our_files(home):
    files = [*(home / "title-lsp").glob("ledger.db*"), *(home / "title-lsp").glob("debug/*")]
    data = b"".join(path.read_bytes() for path in files)
    return {word for word in WORDS if word.encode() in data}


@pytest.fixture
def session(project, model, home):
    """Has had a failure, our guess, the agent's title and two names, the last of them held."""
    shelf, session = Shelf(**model.settings), QwenSession(project).talk()
    model.script = [failing(500, "Cannot title the aardvark"), titled("Fix bandicoot coupon total")]
    shelf.title_all(), shelf.title_all()
    shelf.rename(session, "Draft capybara")
    session.title("Their dormouse")
    Shelf(writeBack=False).rename(session, "Final echidna")
    assert words_in_our_files(home) == set(WORDS)
    return session


def test_forget_leaves_no_title_and_spares_other_sessions(shelf, session, project, home, cli):
    other = QwenSession(project).talk()
    shelf.rename(other, "Another name")
    shelf.call("mark", session, pinned=True)
    session.path.unlink()
    running = shelf.open()  # Its open connection keeps SQLite from tidying up at an exit.
    assert cli("forget", session.id, "--yes").returncode == 0
    assert words_in_our_files(home) == set()
    assert (running.describe().get("lastFailure"), shelf.history(other)) == (None, ["Another name"])


def test_forget_keeps_the_local_name_of_a_session_that_the_agent_has(shelf, session, home):
    shelf.call("mark", session, pinned=True)
    shelf.call("forget", session)
    assert (words_in_our_files(home), shelf.title(session)[0]) == ({"echidna"}, "Final echidna")


def test_a_deleted_session_keeps_only_its_typed_name_until_it_is_forgotten(
    shelf, session, home, cli
):
    shelf.call("mark", session, hidden=True)
    content = session.path.read_bytes()
    for _ in range(2):
        session.path.unlink()
        assert (shelf.rows(), words_in_our_files(home)) == ({}, {"echidna"})
        session.path.write_bytes(content)
        assert (shelf.row(session)["title"], shelf.row(session)["hidden"]) == (
            "Final echidna",
            True,
        )
    assert failure_of(shelf.undo, session).reason == "nothing_to_undo"

    session.path.unlink()
    assert cli("forget", session.id, "--yes").returncode == 0
    assert words_in_our_files(home) == set()
    assert cli("forget", session.id, "--yes").returncode == 1


def test_undo_does_not_reach_past_a_change_whose_session_is_erased(shelf, project):
    kept, deleted = QwenSession(project).talk(), QwenSession(project).talk()
    for session in (kept, deleted):
        shelf.rename(session, "Mine")
    deleted.path.unlink()
    shelf.open().forget(Key("qwen", deleted.id))
    assert ("Skipped 1 session" in shelf.undo()["note"], shelf.title(kept)[0]) == (True, "Mine")
    assert (shelf.undo()["restored"], shelf.title(kept)[0]) == (1, None)
