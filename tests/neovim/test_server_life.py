import os
import shutil
from pathlib import Path

import psutil
import pytest

from tests.support.checkout import CHECKOUT
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, titles

pytestmark = pytest.mark.editors


def health(nvim):
    nvim.command("checkhealth title-lsp")
    return "\n".join(nvim.lua("Observed.lines('checkhealth')"))


def test_the_server_starts_on_first_use_and_ends_with_neovim(nvim):
    nvim.setup(settings={"fastModel": "builtin"})
    nvim.command("cd ..")
    assert nvim.servers() == []
    nvim.call("list")
    [server] = nvim.servers()
    assert nvim.lua("vim.lsp.get_clients()[1].attached_buffers") == []
    nvim.quit()

    def has_ended():
        try:
            return server.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    nvim.until(has_ended)


def test_autostart_titles_sessions_with_the_sidebar_closed(project, model, nvim):
    session = QwenSession(project).user()
    nvim.setup(autostart=True, settings=model.settings)
    nvim.until(lambda: nvim.lua("vim.lsp.get_clients()[1] ~= nil"))
    nvim.indexed()
    session.assistant()
    nvim.until(lambda: titles(session.path) == [{"customTitle": TITLE, "titleSource": "auto"}])


def test_a_server_that_never_answers_does_not_block_the_editor(nvim):
    nvim.setup(cmd=["sleep", "600"])
    nvim.command("TitleLsp")
    nvim.keys("<C-w>listill typing<Esc>")
    assert nvim.cursor_line() == "still typing"
    assert nvim.sidebar() == ["  Loading…"]

    nvim.setup()
    nvim.row("No sessions yet")
    assert nvim.notices() == []


def test_a_dead_server_is_reported_once_and_restarted_on_the_next_use(project, model, nvim):
    QwenSession(project).talk().title("Coupons", "auto")
    model.holding = True
    nvim.setup(settings=model.settings)
    nvim.open_on("Coupons")
    nvim.keys("a")
    model.wait_for_call()
    [server] = nvim.servers()
    server.kill()
    nvim.row("The server stopped")
    nvim.until(lambda: nvim.row("Coupons").startswith(" "))
    assert nvim.servers() == []

    nvim.command("TitleLsp rename Back again")
    nvim.row("Back again")
    assert nvim.notices("warn") == []
    assert nvim.notices("error") == [
        "title-lsp: The server stopped (signal 9). It restarts on the next use."
    ]


def test_a_server_that_cannot_start_is_not_retried_unasked(home, nvim):
    nvim.setup(cmd=["sh", "-c", 'echo >> "$HOME/starts"; exit 3'])
    nvim.command("TitleLsp")
    nvim.notice("exit code 3")
    nvim.keys("R")
    nvim.until(lambda: len(nvim.notices()) == 2)
    assert nvim.servers() == []
    assert (home / "starts").read_text() == "\n\n"


def test_a_missing_server_is_explained_and_the_project_cannot_supply_one(project, launch):
    (project / "title-lsp").write_text("#!/bin/sh\n")
    (project / "title-lsp").chmod(0o755)
    nvim = launch({"PATH": os.pathsep.join(["", ".", os.defpath])})
    nvim.command("TitleLsp")
    nvim.row("The server is not installed.")
    assert nvim.call("list")["reason"] == "no_server"
    assert "ERROR The server is not installed. Run :TitleLsp install." in health(nvim)


def test_a_mistake_in_the_settings_is_shown_once(nvim):
    nvim.setup(settings={"autoTitle": "yes"})
    nvim.call("list")
    nvim.notice("autoTitle")
    nvim.call("list")
    [notice] = nvim.notices()
    assert notice.startswith("title-lsp: autoTitle in the editor must be true or false")
    with pytest.raises(AssertionError, match="fastModel is not an option"):
        nvim.setup(fastModel="builtin")


def test_a_server_of_an_earlier_release_is_refused(home, project, launch):
    plugin = home / "plugin"
    for folder in ("lua", "plugin"):
        shutil.copytree(CHECKOUT / folder, plugin / folder)
    (plugin / "title_lsp").mkdir()
    (plugin / "title_lsp" / "__init__.py").write_text('__version__ = "99.0.0"\n')
    nvim = launch(with_plugin=False)
    nvim.command("set runtimepath^=~/plugin | runtime plugin/title-lsp.lua")
    nvim.command("TitleLsp")
    nvim.notice("The server does not match this plugin. Run :TitleLsp install.")


def test_no_key_and_no_transcript_reaches_the_most_verbose_log(home, project, model, nvim):
    QwenSession(project).talk("Use hunter-in-transcript").title("Coupons", "auto")
    nvim.lua("vim.lsp.log.set_level('trace')")
    arguments = {"qwen": ["--key", "hunter-in-arguments"]}
    for number, key in enumerate(("hunter-at-start", "hunter-changed"), 1):
        nvim.setup(settings={**model.settings, "apiKey": key, "resumeArgs": arguments})
        [row] = nvim.until(lambda: nvim.call("list")["sessions"])
        nvim.call("rename", sessionId=row["sessionId"], auto=True)
        assert model.wait_for_call(number).headers["authorization"] == f"Bearer {key}"
    assert "hunter-in" in nvim.call("read", sessionId=row["sessionId"])["messages"][0]["text"]
    nvim.call("turn", sessionId="s1", messages=[{"role": "user", "text": "hunter-in-turn"}])
    log = Path(nvim.lua("vim.lsp.log.get_filename()"))
    nvim.quit()
    assert "title-lsp" in log.read_text("utf-8")
    assert "hunter-" not in log.read_text("utf-8")


def test_health_names_the_model_without_calling_it(model, nvim):
    assert "WARNING No fast model is set" in health(nvim)
    nvim.setup(settings=model.settings)
    report = health(nvim)
    assert "OK Fast model: compatible:scripted. It was not called." in report
    assert "go to 127.0.0.1" in report
    assert "Claude Code (claude)" in report
    assert "OK The server answers" in report
    assert model.calls == []
