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
    assert nvim.preview() == [
        *("Qwen Code · ~/shop · main", ""),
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


@pytest.fixture
def with_qwen(project, launch, programs):
    """The project has a `qwen` too, which an empty or relative entry of PATH would find."""
    (project / "qwen").write_text("#!/bin/sh\necho The project ran.\n")
    (project / "qwen").chmod(0o755)
    return launch({"PATH": os.pathsep.join(["", ".", programs["PATH"]])})


def test_resume_runs_the_agent_once_in_the_sessions_folder(home, project, with_qwen):
    nvim, folder = with_qwen, project / "web app"
    folder.mkdir()
    session = QwenSession(folder).talk().title("Coupons")
    nvim.setup(settings={"resumeArgs": {"qwen": ["--debug"]}})
    nvim.open_on("Coupons")
    nvim.command("TitleLsp resume")
    nvim.until(lambda: nvim.lua("vim.fn.getline(1)") == "ready")
    assert (home / "started").read_text() == f"{folder.resolve()} --resume {session.id} --debug\n"
    assert nvim.lua("vim.fn.mode()") == "t"

    terminal = nvim.lua("vim.fn.bufnr()")
    nvim.keys("<C-\\><C-n><C-w>ho")
    nvim.until(lambda: nvim.lua("vim.fn.bufnr()") == terminal and nvim.lua("vim.fn.mode()") == "t")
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
    nvim.notice("gone, is gone")
    (project / "gone").mkdir()
    (home / "bin" / "qwen").unlink()
    nvim.keys("o")
    nvim.notice("qwen is not on PATH.")
    nvim.call("turn", sessionId="fed", messages=EXCHANGE)
    nvim.row("editor")
    nvim.keys("ggo")
    nvim.notice("A chat plugin recorded this session.")
