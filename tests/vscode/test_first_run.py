"""Installs the server from the .vsix as a new user would, with packages from a local folder."""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.checkout import TOOLS, WHEELS
from tests.support.qwen import QwenSession
from tests.vscode.code_server import CodeServer, packaged_extension
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import Workbench, press

INSTALL_MILLISECONDS = 400_000
PYTHON = Path(sys.executable).resolve()

pytestmark = [pytest.mark.editors, pytest.mark.timeout(900)]


@pytest.fixture
def host(home, project):
    QwenSession(project).talk().title("Coupons")
    QwenSession(project).talk()
    (project / "venv.py").write_text("raise SystemExit('A file of the project ran.')")
    wheels = str(WHEELS)
    pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels}
    uv = {"UV_NO_CONFIG": "1", "UV_OFFLINE": "1", "UV_FIND_LINKS": wheels}
    return CodeServer(home, pip | uv)


def installed_package(host):
    """The `title_lsp` folder that the running server was installed with."""
    program = Path(host.language_server().cmdline()[1])
    assert program.is_relative_to(host.data / "User" / "globalStorage")
    [package] = program.parents[1].glob("lib/*/site-packages/title_lsp")
    return package


def installer(host):
    [record] = installed_package(host).parent.glob("title_lsp-*/INSTALLER")
    return record.read_text().strip()


def with_new_module(wheel):
    buffer = io.BytesIO(wheel)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("title_lsp/renewed.py", "")
    return buffer.getvalue()


def update_extension(code, version, change_wheel):
    """Close the window, install the packaged extension as `version`, and open the window again."""
    code.page.goto("about:blank")
    until(lambda: not code.host.language_server())
    path = code.host.home / f"{version}.vsix"
    with zipfile.ZipFile(packaged_extension()) as old, zipfile.ZipFile(path, "w") as new:
        current = json.loads(old.read("extension/package.json"))["version"]
        for name in old.namelist():
            content = old.read(name)
            if name.endswith(".whl"):
                content = change_wheel(content)
            elif name.endswith(("package.json", ".vsixmanifest")):
                content = content.replace(f'"{current}"'.encode(), f'"{version}"'.encode())
            new.writestr(name, content)
    code.host.install(path)
    code.load()
    code.row("Coupons").wait_for(timeout=INSTALL_MILLISECONDS)


def test_missing_python_is_named_and_then_one_click_installs_with_venv(launch, host):
    code = launch(host)
    press(code.sidebar, "Install server")
    expect(code.notification("needs uv, or Python 3.11 or later")).to_be_visible()

    host.provide("python3", PYTHON)
    press(code.sidebar, "Install server")
    code.row("Coupons").wait_for(timeout=INSTALL_MILLISECONDS)
    assert installer(host) == "pip"
    press(code.notification("1 session could have a title"), "Title sessions")
    expect(code.picker).to_contain_text("Choose fast model")


def test_uv_installs_the_server_for_all_windows_and_updates_renew_it(launch, host, browser):
    host.provide("python3", PYTHON)
    host.provide("uv", TOOLS / "uv" / "bin" / "uv")
    code = launch(host)
    second = Workbench(browser, host, code.folder)
    with second.page:
        second.load()
        expect(second.sidebar).to_contain_text("Install server")
        press(code.sidebar, "Install server")
        code.row("Coupons").wait_for(timeout=INSTALL_MILLISECONDS)
        expect(second.row("Coupons")).to_be_visible()
        second.page.goto("about:blank")
    until(lambda: len(host.language_servers()) == 1)
    assert installer(host) == "uv"
    assert not (installed_package(host) / "renewed.py").exists()

    update_extension(code, "98.0.0", with_new_module)
    renewed = installed_package(host)
    assert (renewed / "renewed.py").exists()

    update_extension(code, "99.0.0", lambda wheel: wheel[:100])
    assert installed_package(host) == renewed
    expect(code.notification("previous version is used")).to_be_visible()
