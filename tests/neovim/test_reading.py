"""Picking, previewing and resuming."""

import os

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.client import EXCHANGE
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
    assert nvim.preview() == ["qwen · ~/shop · main", "", "You", PROMPT, "", "Assistant", REPLY, ""]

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
    for number in range(250):
        session.talk(f"Question {number}", f"Answer\n{number}")
    QwenSession(project).talk().title("Short")
    nvim.command("edit notes.txt")
    nvim.open_on("Long")
    nvim.keys("p")
    nvim.until(lambda: "249" in nvim.preview())
    assert nvim.preview().count("You") == 250
    nvim.row("Short")
    nvim.keys("gg<CR>")
    assert nvim.winbar(PREVIEW).strip() == "Short"
    nvim.keys("q")
    assert nvim.lua("{ vim.fn.bufname(), vim.wo.winbar, vim.wo.linebreak }") == [
        "notes.txt",
        "",
        False,
    ]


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


@pytest.fixture
def with_qwen(home, launch):
    """A Neovim with a `qwen` on PATH that notes each start and stays open."""
    program = home / "bin" / "qwen"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$(pwd -P) $*" >> "$HOME/started"\necho ready\nexec cat\n')
    program.chmod(0o755)
    return launch({"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"})


def test_resume_runs_the_agent_once_in_the_sessions_folder(home, project, with_qwen):
    nvim, folder = with_qwen, project / "web app"
    folder.mkdir()
    session = QwenSession(folder).talk().title("Coupons")
    nvim.open_on("Coupons")
    nvim.keys("o")
    nvim.until(lambda: nvim.lua("vim.fn.getline(1)") == "ready")
    assert (home / "started").read_text() == f"{folder.resolve()} --resume {session.id}\n"
    assert nvim.lua("vim.fn.mode()") == "t"

    terminal = nvim.lua("vim.fn.bufnr()")
    nvim.keys("<C-\\><C-n><C-w>ho")
    assert nvim.lua("vim.fn.bufnr()") == terminal
    nvim.keys("<C-\\><C-n>")
    nvim.command("TitleLsp rename From the terminal")
    nvim.row("From the terminal")


def test_resume_asks_before_opening_a_running_session_again(home, project, with_qwen):
    QwenSession(project).talk().title("Coupons").register()
    with_qwen.open_on("● Coupons")
    with_qwen.keys("o")
    assert "running" in with_qwen.menu()["prompt"]
    assert with_qwen.lua("vim.bo.filetype") == "title-lsp"
    with_qwen.choose(1)
    with_qwen.until((home / "started").exists)


def test_resume_says_why_it_cannot(home, project, with_qwen):
    nvim = with_qwen
    QwenSession(project / "gone").talk().title("Orphan")
    nvim.open_on("Orphan")
    nvim.keys("o")
    nvim.notice("gone, is gone.")
    (home / "bin" / "qwen").unlink()
    nvim.keys("o")
    nvim.notice("qwen is not on PATH.")
    nvim.call("turn", sessionId="fed", messages=EXCHANGE)
    nvim.row("editor")
    nvim.keys("ggo")
    nvim.notice("A chat plugin recorded this session.")
