"""Installs the plugin from a git URL as a user would, with packages from a local folder."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.checkout import TOOLS, WHEELS, publish
from tests.support.qwen import QwenSession

INSTALL_SECONDS = 400

pytestmark = [pytest.mark.editors, pytest.mark.timeout(INSTALL_SECONDS + 200)]


@pytest.fixture
def version():
    """`vim.pack` came with 0.12."""
    return "0.12"


@pytest.fixture
def fresh(home, tmp_path, launch):
    """Starts a Neovim that has Python and git, but neither the plugin nor the server."""
    programs = home / "bin"
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())

    def start(installer, wheels):
        if installer == "uv":
            (programs / "uv").symlink_to(TOOLS / "uv" / "bin" / "uv")
        env = {
            "PATH": f"{programs}{os.pathsep}{os.defpath}",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(wheels),
            "UV_NO_CONFIG": "1",
            "UV_OFFLINE": "1",
            "UV_FIND_LINKS": str(wheels),
        }
        nvim = launch(env, with_plugin=False)
        spec = {"src": publish(tmp_path / "origin"), "name": "title-lsp"}
        nvim.lua("vim.pack.add({ ... }, { confirm = false })", spec)
        assert nvim.lua("vim.fn.exists(':TitleLsp')") == 2
        return nvim

    return start


def install(nvim):
    nvim.lua("Observed.notices = {}")
    nvim.command("TitleLsp install")
    return nvim.until(lambda: nvim.notices()[1:], INSTALL_SECONDS)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_pack_add_then_install_fills_the_sidebar(installer, home, project, fresh):
    QwenSession(project).talk().title("Coupons")
    (project / "venv.py").write_text("raise SystemExit('A file of the project ran.')")
    nvim = fresh(installer, WHEELS)
    nvim.command("TitleLsp")
    nvim.row("The server is not installed.")

    assert install(nvim) == ["title-lsp: The server is installed."]
    nvim.row("Coupons")
    data = home / ".local" / "share" / "nvim"
    [server] = nvim.servers()
    assert str(data / "title-lsp" / "venv" / "bin" / "title-lsp") in server.cmdline()
    [record] = data.glob("title-lsp/venv/lib/*/site-packages/title_lsp-*/INSTALLER")
    assert record.read_text().strip() == installer

    # An update of the plugin need not change the server's version.
    [source] = data.glob("site/pack/*/opt/title-lsp/title_lsp/__init__.py")
    source.write_text(source.read_text() + "# Updated.\n")
    assert install(nvim) == ["title-lsp: The server is installed."]
    [installed] = data.glob("title-lsp/venv/lib/*/site-packages/title_lsp/__init__.py")
    assert installed.read_text() == source.read_text()
    assert nvim.call("list")["total"] == 1
    nvim.until(lambda: server not in nvim.servers())


def test_a_failed_install_shows_the_installers_words(home, fresh):
    (home / "no-wheels").mkdir()
    [failure] = install(fresh("uv", home / "no-wheels"))
    assert "uv pip install" in failure
    assert "hatchling" in failure
