"""Acting on several sessions at once, and undo and redo."""

import pytest

from tests.support.model import TITLE
from tests.support.qwen import QwenSession

pytestmark = pytest.mark.editors

LABELS = ["One", "Two", "Three"]


@pytest.fixture
def listed(project, nvim):
    sessions = [QwenSession(project).talk().title(label) for label in reversed(LABELS)]
    nvim.command("TitleLsp")
    nvim.until(lambda: nvim.labels() == LABELS)
    nvim.keys("gg")
    return sessions[::-1]


def test_a_selection_is_pinned_or_hidden_with_one_undo(listed, nvim):
    nvim.keys("jVjP")
    nvim.notice("Pinned 2 sessions.")
    nvim.until(lambda: nvim.labels() == ["★ Two", "★ Three", "One"])
    assert nvim.lua("vim.fn.mode()") == "n"
    nvim.keys("u")
    nvim.until(lambda: nvim.labels() == LABELS)
    nvim.keys("ggVj:TitleLsp hide<CR>")
    nvim.until(lambda: nvim.labels() == ["Three"])
    nvim.keys("u")
    nvim.notice("Undone for 2 sessions: listed again.")
    nvim.until(lambda: nvim.labels() == LABELS)
    nvim.keys("<C-r>")
    nvim.until(lambda: nvim.labels() == ["Three"])


def test_rows_do_not_move_under_a_selection(project, listed, nvim):
    nvim.keys("Vj")
    listed[2].talk()
    nvim.until(lambda: nvim.call("list")["sessions"][0]["label"] == "Three")
    QwenSession(project).talk().title("New")
    nvim.until(lambda: nvim.call("list")["total"] == 4)
    assert nvim.labels() == LABELS
    nvim.keys("D")
    nvim.until(lambda: nvim.labels() == ["New", "Three"])


def test_short_sessions_are_cleaned_up_in_a_few_keys(listed, nvim):
    listed[1].talk()
    nvim.keys("sis:short<CR>")
    nvim.until(lambda: nvim.labels() == ["One", "Three"])
    nvim.keys("VGD")
    nvim.shows("Found in 2 hidden sessions. g.: show.")
    nvim.keys("g.")
    nvim.until(lambda: nvim.labels() == ["One", "Three"])


def test_a_selection_is_exported_and_overwrites_nothing(home, listed, nvim):
    (home / "sessions").mkdir()
    (home / "sessions" / "one.html").write_text("Mine")
    nvim.will_type(None)
    nvim.keys("VjX")
    nvim.answer("HTML")
    nvim.notice("Exported 2 sessions to ~/sessions.")
    written = {path.name: path.read_text("utf-8") for path in (home / "sessions").iterdir()}
    assert written.pop("one.html") == "Mine"
    assert written.keys() == {"one-2.html", "two.html"}
    assert "<h1>Two</h1>" in written["two.html"]


def test_a_selection_is_titled_with_one_undo(project, model, nvim):
    for _ in range(3):
        QwenSession(project).talk()
    nvim.setup(settings=model.settings)
    nvim.command("TitleLsp")
    nvim.until(lambda: "3 sessions" in nvim.winbar() and len(nvim.sidebar()) == 3)
    nvim.keys("ggVja")
    assert nvim.answer("Yes")["prompt"].startswith("Title 2 sessions with")
    nvim.notice("Titled 2 sessions.")
    nvim.until(lambda: [label == TITLE for label in nvim.labels()] == [True, True, False])
    nvim.keys("u")
    nvim.notice("Undone for 2 sessions.")
    assert nvim.titles() == ["", "", ""]


def test_undo_takes_back_its_own_change_and_asks_before_any_other(cli, listed, nvim):
    nvim.command("TitleLsp rename Mine")
    nvim.row("Mine")
    assert cli("rename", listed[1].id, "Theirs").returncode == 0
    nvim.row("Theirs")
    # The undo is typed before the server has answered the hide.
    nvim.keys("3GDu")
    nvim.notice('"Three" is listed again.')
    nvim.keys("2Gu")
    nvim.notice('Back to "One".')
    assert nvim.titles() == ["One", "Theirs", "Three"]

    nvim.until(lambda: nvim.labels() == ["One", "Theirs", "Three"])
    nvim.keys("2Gu")
    assert nvim.answer("No")["prompt"].endswith('Undo the last title of "Theirs"?')
    nvim.keys("<C-r>")
    nvim.notice('Back to "Mine".')
    assert nvim.titles() == ["Mine", "Theirs", "Three"]


def test_title_all_in_two_editors_is_undone_apart(home, project, model, launch):
    (home / "blog").mkdir()
    QwenSession(project).talk()
    QwenSession(home / "blog").talk()
    first, second = launch(), launch()
    second.command("cd ~/blog")
    for nvim in first, second:
        nvim.setup(settings=model.settings)
        nvim.command("TitleLsp title-all")
        nvim.answer("Yes")
        nvim.notice("Titled 1 session.")
    first.command("TitleLsp undo")
    first.notice("Back to no title")
    assert [nvim.call("list")["sessions"][0].get("title") for nvim in (first, second)] == [
        None,
        TITLE,
    ]


def test_unhide_offers_the_hidden_sessions(listed, nvim):
    nvim.keys("D")
    nvim.until(lambda: nvim.labels() == ["Two", "Three"])
    nvim.keys("<CR>")
    nvim.command("TitleLsp unhide")
    assert len(nvim.answer("One")["lines"]) == 1
    nvim.until(lambda: nvim.labels() == LABELS)
