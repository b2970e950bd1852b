import json
import os
import shlex
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.vscode.code_server import CodeServer
from tests.vscode.waiting import expect
from tests.vscode.workbench import Workbench

STAND_IN = """\
import json, os, sys

with open({record!r}, "a") as file:
    print(json.dumps({{"args": sys.argv[1:], "cwd": os.getcwd()}}), file=file)
print("The agent is open.")
sys.exit(input())
"""


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "scripts/test-vscode installs Chromium"
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.defpath}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, env=env, args=["--disable-gpu"])


@contextmanager
def opened(browser, host, folder, **options):
    with ExitStack() as stack:
        host.start(**options)
        stack.callback(host.stop)
        workbench = Workbench(browser, host, folder)
        stack.callback(workbench.page.close)
        workbench.load()
        yield workbench


@pytest.fixture
def launch(browser, project, tmp_path):
    """Opens `project` in an editor that no other test uses."""
    with ExitStack() as stack:

        def start(host, **options):
            workbench = stack.enter_context(opened(browser, host, project, **options))
            stack.callback(workbench.page.screenshot, path=tmp_path / "end.png")
            return workbench

        yield start


@pytest.fixture(scope="session")
def shared_workbench(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("editor")
    (home / "shop").mkdir()
    with opened(browser, CodeServer(home), home / "shop") as workbench:
        yield workbench


@pytest.fixture
def new_user(shared_workbench, home, tmp_path):
    """An editor is slow to start, so tests share one. Each gets a new server, in its own home."""
    workbench = shared_workbench
    env = {**os.environ, "PATH": f"{home / 'bin'}:{os.environ['PATH']}"}
    variables = " ".join(shlex.quote(f"{name}={value}") for name, value in env.items())
    program = shlex.quote(str(Path(sys.executable).with_name("title-lsp")))
    launcher = tmp_path / "start-server"
    launcher.write_text(f'#!/bin/sh\nexec /usr/bin/env -i {variables} {program} "$@"\n')
    launcher.chmod(0o755)
    workbench.chat.configure(serverPath=str(launcher))
    assert workbench.chat.call("list")["total"] == 0
    expect(workbench.sidebar).to_contain_text("This workspace has no sessions yet.")
    workbench.clear_notifications()
    yield workbench
    workbench.page.screenshot(path=tmp_path / "end.png")
    workbench.tidy()


@pytest.fixture
def code(new_user):
    """With the first-run offer declined, which would add a row to the view."""
    new_user.chat.execute("titleLsp.declineOffer")
    return new_user


@pytest.fixture
def qwen_starts(code, home, tmp_path):
    """Puts a stand-in for Qwen Code on PATH, and returns how it was started.

    It fails with the first line that is typed to it.
    """
    record = tmp_path / "starts.jsonl"
    record.touch()
    program = code.host.programs / "qwen"
    program.write_text(f"#!{sys.executable}\n{STAND_IN.format(record=str(record))}")
    program.chmod(0o755)
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin" / "qwen").symlink_to(program)
    yield lambda: [json.loads(line) for line in record.read_text().splitlines()]
    program.unlink()
