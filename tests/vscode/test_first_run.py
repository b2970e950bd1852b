"""Installs the server from the .vsix as a new user would, with packages from a local folder."""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.qwen import QwenSession
from tests.vscode.code_server import TOOLS, CodeServer, packaged_extension
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import press

INSTALL_MILLISECONDS = 400_000
PYTHON = Path(sys.executable).resolve()
NEXT_VERSION = "99.0.0"

pytestmark = [pytest.mark.editors, pytest.mark.timeout(900)]


@pytest.fixture
def host(home, project):
    QwenSession(project).talk().title("Coupons")
    (project / "venv.py").write_text("raise SystemExit('A file of the project ran.')")
    wheels = str(TOOLS / "vscode-wheels")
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


def write_next_version(path):
    """The packaged extension under a later version, with one more file in its wheel."""
    with zipfile.ZipFile(packaged_extension()) as old, zipfile.ZipFile(path, "w") as new:
        version = json.loads(old.read("extension/package.json"))["version"]
        for name in old.namelist():
            content = old.read(name)
            if name.endswith(".whl"):
                buffer = io.BytesIO(content)
                with zipfile.ZipFile(buffer, "a") as wheel:
                    wheel.writestr("title_lsp/renewed.py", "")
                content = buffer.getvalue()
            elif name.endswith(("package.json", ".vsixmanifest")):
                content = content.replace(f'"{version}"'.encode(), f'"{NEXT_VERSION}"'.encode())
            new.writestr(name, content)


def test_missing_python_is_named_and_then_one_click_installs_with_venv(launch, host):
    code = launch(host)
    press(code.sidebar, "Install server")
    expect(code.toast("needs uv, or Python 3.11 or later")).to_be_visible()

    host.provide("python3", PYTHON)
    press(code.sidebar, "Install server")
    code.row("Coupons").wait_for(timeout=INSTALL_MILLISECONDS)
    assert installer(host) == "pip"
    press(code.toast("once it has a model"), "Choose fast model")
    expect(code.picker).to_contain_text("Built-in titler")


def test_uv_installs_the_server_and_a_new_extension_renews_it(launch, host, tmp_path):
    host.provide("python3", PYTHON)
    host.provide("uv", TOOLS / "uv" / "bin" / "uv")
    code = launch(host)
    press(code.sidebar, "Install server")
    code.row("Coupons").wait_for(timeout=INSTALL_MILLISECONDS)
    assert installer(host) == "uv"
    assert not (installed_package(host) / "renewed.py").exists()

    code.page.goto("about:blank")
    until(lambda: not host.language_server())
    write_next_version(tmp_path / "next.vsix")
    host.install(tmp_path / "next.vsix")
    code.load()
    code.row("Coupons").wait_for(timeout=INSTALL_MILLISECONDS)
    assert (installed_package(host) / "renewed.py").exists()
