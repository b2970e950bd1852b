"""The shipped sources, in the real picker plugins."""

import re

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.model import WORDINGS
from tests.support.qwen import QwenSession, titles

pytestmark = pytest.mark.editors

PICKERS = {
    "snacks": (
        ["snacks.nvim"],
        "snacks_picker_list",
        {"picker": {"enabled": True, "ui_select": False}},
    ),
    "telescope": (["plenary.nvim", "telescope.nvim"], "TelescopeResults", {}),
    "fzf-lua": (["fzf-lua"], "fzf", {}),
}
LABELS = ("Slow page", "Coupons", "Sitemap")
MATCH = "The thumbnails are huge."


class Picker:
    def __init__(self, nvim, name):
        self.nvim = nvim
        _, self.filetype, options = PICKERS[name]
        nvim.lua("local name, options = ...; require(name).setup(options)", name, options)
        nvim.indexed()

    def lines(self):
        windows = self.nvim.windows()
        return [line for w in windows if w["filetype"] == self.filetype for line in w["lines"]]

    def lists(self, labels):
        lines = self.lines()
        rows = [line for line in lines if any(map(line.count, LABELS))]
        # While fzf's spinner turns, it ignores our keys.
        is_busy = re.search("[\u2801-\u28ff]", "".join(lines))
        return not is_busy and len(rows) == len(labels) and all(map("".join(rows).count, labels))

    def until_listed(self, *labels):
        self.nvim.until(lambda: self.lines() and self.lists(labels))

    def until_previewed(self, line=MATCH):
        self.nvim.until(lambda: any(window["at"] == line for window in self.nvim.windows()))

    def close(self):
        self.nvim.until(lambda: self.nvim.type("<Esc>") or len(self.nvim.windows()) == 1)


@pytest.fixture(params=PICKERS)
def start(request, launch, programs):
    def start(**settings):
        nvim = launch(programs, plugins=PICKERS[request.param][0])
        if settings:
            nvim.setup(settings=settings)
        return nvim, Picker(nvim, request.param)

    return start


def test_search_preview_pin_rename_and_resume(home, project, start):
    slow = QwenSession(project).title("Slow page")
    for number in range(30):
        slow.talk(f"Question {number}", f"Answer {number}")
    slow.talk("Why is it slow?", MATCH)
    QwenSession(project).talk().title("Coupons")
    QwenSession(home / "blog").talk("Explain robots.txt", "Done.").title("Sitemap")
    nvim, picker = start()

    def search(query):
        nvim.command(f"TitleLsp search {query}")
        picker.until_listed("Slow page")
        picker.until_previewed()

    nvim.command("TitleLsp pick")
    picker.until_listed("Coupons", "31 turns · main")
    nvim.type("<C-a>")
    picker.until_listed(*LABELS)
    nvim.type("<C-a>")
    picker.until_listed("Coupons", "Slow page")
    nvim.type("thumbnials")
    picker.until_listed("Slow page")
    picker.until_previewed()
    picker.close()

    search("thumbnails")
    nvim.type("<C-s>")
    picker.until_listed("★ Slow page")
    picker.until_previewed()
    nvim.type("<CR>")
    nvim.until(lambda: nvim.lua("vim.bo.filetype") == PREVIEW and nvim.cursor_line() == MATCH)
    assert "Question 0" in nvim.preview()
    nvim.until(lambda: nvim.lua("vim.fn.mode()") == "n")
    nvim.keys("q")

    search("thumbnails")
    nvim.lua("vim.ui.input = function(asked, answer) answer(asked.default .. ' mended') end")
    nvim.type("<C-e>")
    nvim.notice('Renamed to "Slow page mended".')
    assert titles(slow.path)[-1]["customTitle"] == "Slow page mended"

    # Only the kept copy is left.
    slow.path.unlink()
    nvim.until(lambda: any(row.get("kept") for row in nvim.call("list")["sessions"]))
    search("thumbnails")
    nvim.type("<C-o>")
    nvim.until(lambda: nvim.lua("vim.fn.getline(1)") == "ready")
    assert (home / "started").read_text() == f"{project.resolve()} --resume {slow.id}\n"
    assert slow.path.exists()
    nvim.keys("<C-\\><C-n>")

    nvim.command("TitleLsp search robots")
    picker.until_listed("blog")
    nvim.shows("None in this folder.")
    assert nvim.notices("error") == []


def test_marked_rows_are_hidden_with_one_undo_and_a_row_is_continued(home, project, start):
    for label in reversed(LABELS):
        QwenSession(project).talk().title(label)
    nvim, picker = start()
    nvim.command("TitleLsp pick")
    picker.until_listed(*LABELS)
    nvim.type("<Tab><Tab>")
    nvim.type("<C-x>")
    nvim.notice("Hid 2 sessions.")
    picker.until_listed("Sitemap")
    nvim.type("<C-z>")
    picker.until_listed(*LABELS)
    nvim.type("<C-y>")
    picker.until_listed("Sitemap")
    nvim.type("<M-c>")
    nvim.answer("Claude Code")
    nvim.until(lambda: nvim.lua("vim.fn.getline(1)") == "ready")
    assert "Sitemap" in (home / "started").read_text("utf-8")


def test_hints_and_rewording(project, model, start):
    QwenSession(project).talk("We get an authentication error", "Fixed.").title("Sitemap")
    nvim, picker = start(**model.settings)
    nvim.command("TitleLsp search agent:qwenn")
    nvim.shows("Did you mean qwen?")
    picker.close()

    model.holding = True
    nvim.command("TitleLsp search signin broken")
    nvim.shows("M-s: search in other words")
    nvim.until(lambda: picker.lists([]))
    assert model.calls == []
    nvim.type("<M-s>")
    nvim.shows("Asking the model for other words…")
    call = model.wait_for_call()
    nvim.type("x")
    assert call.hung_up.wait(60)
    model.release_all()
    nvim.shows("M-s: search in other words")
    nvim.until(lambda: picker.lists([]))
    nvim.type("<M-s>")
    picker.until_listed("Sitemap")
    nvim.shows(" · ".join(WORDINGS))
    assert len(model.calls) == 2


def test_the_offer_and_its_no(project, start):
    QwenSession(project).talk("Coupons are rounded wrongly")
    nvim, picker = start()
    nvim.command("TitleLsp pick")
    picker.until_listed("Coupons")
    nvim.shows(
        "1 session could have a title. Nothing is sent until you agree. M-t: choose a model."
    )
    nvim.type("<M-t>")
    nvim.answer("No, and do not offer this again")
    nvim.notice("Titles are not offered again.")
    assert not nvim.ask("session/describe").get("offerTitles")
    nvim.row("Coupons")
    assert len(nvim.windows()) == 2
