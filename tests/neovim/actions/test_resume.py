"""Resuming, forking and continuing, with stand-ins for the agents."""

import os

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.claude import ClaudeSession
from tests.support.client import EXCHANGE
from tests.support.qwen import REPLY, QwenSession

pytestmark = pytest.mark.editors


def started(nvim, home):
    """The folder and the arguments of the agent in the current terminal."""
    nvim.until(lambda: nvim.lua("vim.fn.getline(1)") == "ready")
    return (home / "started").read_text("utf-8")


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
    assert "gone, is gone" in nvim.answer("The current folder")["prompt"]
    nvim.notice("resumes a session only in its own folder")
    (project / "gone").mkdir()
    (home / "bin" / "qwen").unlink()
    nvim.keys("o")
    nvim.notice("qwen is not on PATH.")
    nvim.call("turn", sessionId="fed", messages=EXCHANGE)
    nvim.row("editor")
    nvim.keys("ggo")
    nvim.notice("A chat plugin recorded this session.")


@pytest.mark.parametrize("view", ["sidebar", "reader", "menu"])
def test_a_session_with_only_a_kept_copy_resumes(view, home, project, with_qwen):
    nvim, session = with_qwen, QwenSession(project).talk().title("Coupons")
    whole = session.path.read_bytes()
    nvim.open_on("Coupons")
    nvim.keys("P")
    nvim.notice("Pinned")
    session.path.unlink()
    nvim.until(lambda: nvim.facts() == ["kept · 1 turn · main"])
    if view == "menu":
        nvim.keys("q")
        nvim.command("TitleLsp resume")
        nvim.answer("★ Coupons")
    elif view == "reader":
        nvim.keys("<CR>")
        nvim.until(lambda: REPLY in nvim.preview())
        assert nvim.preview()[1].endswith("this is a kept copy. Resuming puts it back.")
        assert nvim.lua("vim.bo.filetype") == PREVIEW
    if view != "menu":
        nvim.keys("o")
    assert started(nvim, home) == f"{project.resolve()} --resume {session.id}\n"
    assert session.path.read_bytes() == whole


@pytest.mark.parametrize("choice", ["The current folder, ~/shop", "Another folder"])
def test_resume_asks_for_a_folder_when_its_own_is_gone(choice, home, project, with_qwen):
    nvim, session = with_qwen, ClaudeSession(project / "gone").user().manual_title("Orphan")
    (home / "other").mkdir()
    nvim.will_type("~/missing", "~/other")
    nvim.open_on("Orphan")
    nvim.keys("o")
    prompt = nvim.answer(choice)["prompt"]
    assert "gone, is gone." in prompt
    assert "--cwd" not in prompt
    if choice == "Another folder":
        assert "missing is not a folder" in nvim.answer(choice)["prompt"]
    folder = home / "other" if choice == "Another folder" else project
    assert started(nvim, home) == f"{folder.resolve()} --resume {session.id}\n"


def test_a_fork_gets_its_own_terminal_even_beside_a_running_session(home, project, with_qwen):
    nvim, session = with_qwen, ClaudeSession(project).user().manual_title("Coupons")
    session.register()
    nvim.open_on("Coupons")
    nvim.keys("O")
    assert started(nvim, home) == f"{project.resolve()} --resume {session.id} --fork-session\n"
    assert nvim.lua("vim.b.title_lsp_label") == "Fork: Coupons"
    assert not nvim.lua("vim.b.title_lsp_session")


def test_continue_offers_the_installed_agents_and_runs_no_shell(home, project, with_qwen):
    nvim, request = with_qwen, "Explain $(touch ran) and `touch ran`; touch ran"
    QwenSession(project).talk(request).title("Coupons")
    nvim.open_on("Coupons")
    nvim.keys("c")
    assert nvim.answer("Claude Code")["lines"] == ["Claude Code", "Qwen Code (a new session)"]
    folder, _, brief = started(nvim, home).partition(" -- ")
    assert folder == str(project.resolve())
    assert "$(touch ran)" in brief
    assert not (project / "ran").exists()

    ClaudeSession(project).user(brief).assistant("Ready.")
    nvim.until(lambda: any("continued from qwen" in line for line in nvim.facts()))
    assert nvim.labels() == ["» Coupons", "Coupons"]
