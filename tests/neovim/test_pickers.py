"""The shipped sources, in the real picker plugins."""

import re

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.qwen import QwenSession, titles

pytestmark = pytest.mark.editors

PICKERS = {
    "snacks": (["snacks.nvim"], "snacks_picker_list", {"picker": {"enabled": True}}),
    "telescope": (["plenary.nvim", "telescope.nvim"], "TelescopeResults", {}),
    "fzf-lua": (["fzf-lua"], "fzf", {}),
}
LABELS = ("Slow page", "Coupons", "Sitemap")
MATCH = "The thumbnails are huge."


@pytest.mark.parametrize("picker", PICKERS)
def test_search_preview_pin_rename_and_resume(picker, home, project, launch, programs):
    slow = QwenSession(project).title("Slow page")
    for number in range(30):
        slow.talk(f"Question {number}", f"Answer {number}")
    slow.talk("Why is it slow?", MATCH)
    QwenSession(project).talk().title("Coupons")
    QwenSession(home / "blog").talk("Explain robots.txt", "Done.").title("Sitemap")
    plugins, filetype, options = PICKERS[picker]
    nvim = launch(programs, plugins=plugins)
    nvim.lua("local name, options = ...; require(name).setup(options)", picker, options)
    nvim.indexed()

    def list_lines():
        return [line for w in nvim.windows() if w["filetype"] == filetype for line in w["lines"]]

    def lists(labels):
        lines = list_lines()
        rows = [line for line in lines if any(map(line.count, LABELS))]
        # While fzf's spinner turns, it ignores our keys.
        is_busy = re.search("[\u2801-\u28ff]", "".join(lines))
        return not is_busy and len(rows) == len(labels) and all(map("".join(rows).count, labels))

    def until_listed(*labels):
        nvim.until(lambda: lists(labels))

    def until_previewed():
        nvim.until(lambda: any(window["at"] == MATCH for window in nvim.windows()))

    def search(query):
        nvim.command(f"TitleLsp search {query}")
        until_listed("Slow page")
        until_previewed()

    nvim.command("TitleLsp pick")
    until_listed("Coupons", "Slow page")
    nvim.type("<C-a>")
    until_listed(*LABELS)
    nvim.type("<C-a>")
    until_listed("Coupons", "Slow page")
    nvim.type("thumbnials")
    until_listed("Slow page")
    until_previewed()
    nvim.until(lambda: nvim.type("<Esc>") or len(nvim.windows()) == 1)

    search("thumbnails")
    nvim.type("<C-s>")
    until_listed("★ Slow page")
    until_previewed()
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

    search("thumbnails")
    nvim.type("<C-o>")
    nvim.until(lambda: nvim.lua("vim.fn.getline(1)") == "ready")
    assert (home / "started").read_text() == f"{project.resolve()} --resume {slow.id}\n"
    nvim.keys("<C-\\><C-n>")

    nvim.command("TitleLsp search robots")
    until_listed("blog")
    assert nvim.notices("error") == []
