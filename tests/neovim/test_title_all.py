import pytest

from tests.support.model import TITLE
from tests.support.qwen import QwenSession

pytestmark = pytest.mark.editors


def test_it_says_where_text_goes_and_sends_none_without_a_yes(project, model, nvim):
    QwenSession(project).talk()
    QwenSession(project).talk()
    QwenSession(project).talk().title("Named")
    nvim.setup(settings=model.settings)
    nvim.command("TitleLsp title-all")
    menu = nvim.menu()
    assert menu["prompt"].startswith("Title 2 sessions with compatible:scripted at 127.0.0.1")
    assert menu["prompt"].endswith(nvim.ask("session/describe")["sends"])
    nvim.choose(menu["lines"].index("No") + 1)

    nvim.command("TitleLsp title-all")
    assert nvim.menu() == menu
    assert model.calls == []
    nvim.choose(menu["lines"].index("Yes") + 1)
    nvim.notice("Titled 2 sessions.")
    listed = nvim.call("list")["sessions"]
    assert sorted(row["title"] for row in listed) == [TITLE, TITLE, "Named"]
    nvim.command("TitleLsp title-all")
    nvim.notice("Every session has a title.")
    nvim.command("TitleLsp title-all --redo")
    assert nvim.menu() == menu
    nvim.command("TitleLsp undo")
    nvim.notice("Undone for 2 sessions.")
    assert [row["title"] for row in nvim.call("list")["sessions"] if "title" in row] == ["Named"]


def test_progress_shows_and_cancel_keeps_what_is_done(project, model, nvim):
    QwenSession(project).talk()
    QwenSession(project).talk()
    model.holding = True
    nvim.setup(settings=model.settings)
    nvim.command("TitleLsp")
    nvim.keys("A")
    nvim.menu()
    nvim.choose(1)
    model.wait_for_call(1).release()
    unfinished = model.wait_for_call(2)
    nvim.until(lambda: "titling 1 of 2" in nvim.winbar())
    nvim.command("TitleLsp cancel")
    assert unfinished.hung_up.wait(60)
    nvim.until(lambda: "2 sessions" in nvim.winbar())
    nvim.until(lambda: sorted(line[0] for line in nvim.sidebar()) == [" ", "~"])
    assert nvim.notices("error") == []


def test_it_needs_a_fast_model_and_takes_the_built_in_one(project, nvim):
    QwenSession(project).talk()
    nvim.command("TitleLsp title-all")
    nvim.notice("No fast model is set")
    nvim.setup(settings={"fastModel": "builtin"})
    nvim.command("TitleLsp title-all")
    assert nvim.menu()["prompt"] == "Title 1 session with builtin? Nothing leaves this machine."
