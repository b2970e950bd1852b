"""Auto titles that their session has outgrown, and their renewal."""

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession, install_codex
from tests.support.gemini import GeminiSession
from tests.support.library import Shelf
from tests.support.model import TITLE, titled
from tests.support.qwen import QwenSession

RENEWED = "Move invoice export to a queue"


def go_on(session, turns):
    for number in range(turns):
        session.talk(f"Move the invoice export to a queue, part {number}")
    return session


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
