import json
import sys
from pathlib import Path

import pytest

from tests.support.qwen import QwenSession
from tests.vscode.code_server import CodeServer
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

OLDER_SERVER = f"""#!{sys.executable}
import title_lsp.__main__

title_lsp.__version__ = "0.2.0"
title_lsp.__main__.main()
"""


def test_a_server_that_crashes_comes_back_until_it_has_crashed_three_times(code):
    session = QwenSession(code.folder).talk()
    for crashes in range(3):
        session.title(f"After {crashes} crashes")
        expect(code.labels).to_have_text([f"After {crashes} crashes"])
        server = code.host.language_server()
        server.kill()
        until(lambda server=server: not server.is_running())
    expect(code.sidebar).to_contain_text("The title-lsp server is not running.")
    press(code.notification("keeps stopping"), "Restart server")
    expect(code.rows).to_have_count(1)


def test_restart_replaces_a_hung_server_and_the_log_says_which_one_runs(code):
    QwenSession(code.folder).talk().title("Coupons")
    expect(code.rows).to_have_count(1)
    hung = code.host.language_server()
    hung.suspend()
    code.run("Show headless runs")
    code.use_row_action("Coupons", "Rename session")
    code.run("Restart server")
    until(lambda: not hung.is_running())
    expect(code.notification("Could not rename “Coupons”")).to_contain_text(
        "The title-lsp server stopped before it answered."
    )
    QwenSession(code.folder).talk().title("After the restart")
    expect(code.row("After the restart")).to_be_visible()

    code.run("Show log")
    log = code.page.locator(".part.panel .view-lines")
    expect(log).to_contain_text("Using the server from titleLsp.serverPath")


def test_a_server_that_hangs_as_it_starts_can_be_replaced(code, home):
    working = code.host.machine_settings()["titleLsp.serverPath"]
    program = home / "silent"
    program.write_text(f"#!/bin/sh\n: > '{home}/started'\nexec /bin/sleep 600\n")
    program.chmod(0o755)
    code.chat.configure(serverPath=str(program))
    until((home / "started").exists)
    code.chat.configure(serverPath=working)
    QwenSession(code.folder).talk().title("Coupons")
    expect(code.row("Coupons")).to_be_visible()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "is not a program"),
        ("#!/bin/sh\nexit 1\n", "did not start"),
        (OLDER_SERVER, "is version 0.2.0, and this extension needs 0.3 or later"),
    ],
    ids=["missing", "failing", "older"],
)
def test_a_wrong_server_path_is_explained(code, home, script, message):
    program = home / "wrong"
    if script:
        program.write_text(script)
        program.chmod(0o755)
    code.chat.configure(serverPath=str(program))
    expect(code.notification(message)).to_be_visible()
    expect(code.sidebar).to_contain_text("The title-lsp server is not running.")
    expect(code.notifications).to_have_count(1)


def test_restricted_mode_works_and_a_project_configures_nothing(launch, home, project, model):
    planted = project / "planted"
    planted.write_text(f"#!/bin/sh\n: > '{project}/ran'\n")
    planted.chmod(0o755)
    settings = {**model.settings, "serverPath": str(planted)}
    (project / ".vscode").mkdir()
    (project / ".vscode" / "settings.json").write_text(
        json.dumps({f"titleLsp.{key}": value for key, value in settings.items()})
    )
    QwenSession(project).talk().title("Coupons")
    host = CodeServer(home)
    host.provide("title-lsp", Path(sys.executable).with_name("title-lsp"))
    code = launch(host, restricted=True)

    status_bar = code.page.locator(".part.statusbar")
    expect(status_bar).to_contain_text("Restricted Mode")
    code.row("Coupons").click()
    expect(code.document).to_contain_text("cart total")
    assert code.chat.feed("untrusted")["titling"] == "no_fast_model"

    status_bar.get_by_text("Restricted Mode").click()
    press(code.page, "Trust")
    expect(status_bar).not_to_contain_text("Restricted Mode")
    assert code.chat.feed("trusted")["titling"] == "no_fast_model"
    assert not (project / "ran").exists()
