"""Picking and reading."""

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.qwen import PROMPT, REPLY, QwenSession

pytestmark = pytest.mark.editors


def test_pick_and_search_open_the_chosen_session(home, project, nvim):
    QwenSession(project).talk().title("Coupons")
    QwenSession(home / "blog").talk("Why so slow?", "The thumbnails are huge.").title("Slow page")
    nvim.command("TitleLsp pick")
    [line] = nvim.menu()["lines"]
    assert line.startswith("Coupons  (qwen, ")
    nvim.choose(1)
    nvim.until(lambda: REPLY in nvim.preview())
    assert nvim.preview() == [
        *("Qwen Code · ~/shop · 1 turn · main", ""),
        *("## You", PROMPT, "", "## Assistant", REPLY),
    ]

    nvim.command("TitleLsp search thumb")
    nvim.notice("No session found here.")
    nvim.command("TitleLsp! search thumb")
    [line] = nvim.menu()["lines"]
    assert line.startswith("Slow page")
    assert "thumbnails" in line
    nvim.choose(1)
    nvim.command("TitleLsp rename Big pictures")
    nvim.until(lambda: nvim.winbar(PREVIEW).strip() == "Big pictures")


def test_a_preview_holds_every_page_and_gives_its_window_back(project, nvim):
    session = QwenSession(project, time="2020-01-01T00:00:00.000Z").title("Long")
    for number in range(260):
        session.talk(f"Question {number}", f"Answer\n{number}")
    QwenSession(project).talk().title("Short")
    nvim.command("edit notes.txt")
    nvim.open_on("Long")
    nvim.keys("p")
    nvim.until(lambda: "259" in nvim.preview())
    assert nvim.preview().count("## You") == 260
    nvim.row("Short")
    nvim.keys("gg<CR>")
    assert nvim.winbar(PREVIEW).strip() == "Short"
    nvim.keys("q")
    assert nvim.lua("{ vim.fn.bufname(), vim.wo.winbar, vim.wo.linebreak }") == [
        "notes.txt",
        "",
        False,
    ]


def test_a_preview_opens_at_the_match_and_n_goes_through_the_others(project, nvim):
    session = QwenSession(project).title("Long").talk("Start", "```sh\nnever closed")
    session.talk("Why is there no thumbnail?")
    for number in range(300):
        session.talk(f"Question {number}", f"Answer {number}")
    best = "👩‍💻 Resizing the thumbnails made the gallery fast."
    session.talk("And now?", f"Let me see.\n\n{best}")
    command = {"name": "run_shell_command", "args": {"command": "make\n\n\n\nrm thumbnails.db"}}
    session.add("assistant", message={"role": "model", "parts": [{"functionCall": command}]})
    nvim.open_on("Long")
    nvim.keys("sthumbnials gallery<CR>")
    nvim.until(nvim.snippets)
    nvim.keys("<CR>")
    nvim.until(lambda: nvim.cursor_line() == best)
    assert nvim.lua("vim.fn.expand('<cword>')") == "thumbnails"
    nvim.until(lambda: nvim.lua("vim.fn.match('thumbnail', vim.fn.getreg('/'))") == 0)

    nvim.keys("N")
    assert nvim.cursor_line() == "Why is there no thumbnail?"
    assert nvim.lua("vim.fn.foldclosed('$')") > 0
    nvim.keys("nnn")
    assert nvim.cursor_line().strip() == "rm thumbnails.db"
    assert "```sh\nnever closed\n```\n" in "\n".join(nvim.preview())


def test_a_preview_runs_no_modeline(project, nvim):
    modeline = "vim: set tabstop=17 :"
    QwenSession(project).talk(modeline, modeline).title("Modeline")
    nvim.command("set modeline")
    nvim.open_on("Modeline")
    nvim.keys("<CR>")
    nvim.until(lambda: nvim.preview().count(modeline) == 2)
    # Modelines are read after any event that has a listener.
    nvim.command("autocmd User Poke let g:poked = 1")
    nvim.command("doautocmd User Poke")
    assert nvim.lua("vim.bo.tabstop") == 8
    nvim.command("setlocal modeline")
    nvim.command("doautocmd User Poke")
    assert nvim.lua("vim.bo.tabstop") == 17


def test_what_the_user_typed_stays_as_typed(project, nvim):
    typed = "See pkg/__init__.py, w*h*d and [a](b) `c`\n    indented()\n<!-- open\n```lua\nlocal x"
    QwenSession(project).talk(typed, "It is **bold** now.").title("Literal")
    nvim.open_on("Literal")
    nvim.keys("<CR>")
    nvim.until(lambda: "It is bold now." in nvim.screen())
    assert nvim.preview()[3:9] == [*typed.split("\n"), ""]
    for line in typed.split("\n"):
        assert f"│{line} " in nvim.screen()

    def groups(row, column):
        marks = nvim.lua("vim.inspect_pos(0, ...).extmarks", row, column)
        return [mark["opts"]["hl_group"] for mark in marks]

    assert groups(3, 11) == groups(4, 6) == []
    assert "@keyword.lua" in groups(7, 0)


def test_n_stops_at_each_occurrence_of_a_telling_word(project, nvim):
    for number in range(8):
        QwenSession(project).talk(f"Is this the one that we had in case {number}?")
    session = QwenSession(project).title("Zebras")
    session.talk("This is the one that we had", "A zebra, a zebra and one more zebra.")
    nvim.open_on("Zebras")
    nvim.indexed()
    nvim.keys("sthe one that we had with a zebra<CR>")
    nvim.until(nvim.snippets)
    nvim.keys("<CR>")
    nvim.until(lambda: nvim.lua("vim.fn.searchcount().total") == 3)
    nvim.keys("gg")
    columns = [nvim.keys("n") or nvim.lua("vim.fn.col('.')") for _ in range(3)]
    assert columns == [3, 12, 31]


def test_the_reader_follows_at_the_end_and_otherwise_keeps_its_place(project, nvim):
    session = QwenSession(project).talk().title("Live")
    nvim.open_on("Live")
    nvim.keys("<CR>")
    nvim.until(lambda: REPLY in nvim.preview())
    session.talk("More", "\n".join(f"Line {number}" for number in range(200)))
    nvim.until(lambda: nvim.cursor_line() == "Line 199")
    assert nvim.preview()[0].endswith("2 turns · main")

    nvim.keys("100Gzt")
    place = nvim.lua("vim.fn.winsaveview()")
    session.talk("Again", "The end.")
    nvim.until(lambda: nvim.preview()[-1] == "The end.")
    assert nvim.lua("vim.fn.winsaveview()") == place
    lines, tick = nvim.preview(), nvim.lua("vim.b.changedtick")
    nvim.keys("R")
    nvim.until(lambda: nvim.lua("vim.b.changedtick") > tick)
    assert (nvim.preview(), nvim.lua("vim.fn.winsaveview()")) == (lines, place)
