import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.client import Client
from tests.support.model import ScriptedModel
from tests.support.shelf import Shelf

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests spend a third of their time waiting for another process, so a core has room for two."""
    return min(2 * (os.cpu_count() or 1), 16)


@pytest.fixture(autouse=True)
def home(tmp_path):
    """Every test gets a scratch home and a clean environment, which its processes inherit."""
    folder = tmp_path / "home"
    folder.mkdir()
    clean = {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "TITLE_LSP_HOME": str(folder / "title-lsp"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "LANG": "C.UTF-8",
    }
    with mock.patch.dict(os.environ, clean, clear=True):
        yield folder


def _listen():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


model = pytest.fixture(_listen, name="model")
# For a test with two hosts, such as a proxy or the target of a redirect.
other_model = pytest.fixture(_listen, name="other_model")


@pytest.fixture
def project(home):
    folder = home / "shop"
    folder.mkdir()
    return folder


@pytest.fixture
async def serve(project):
    """Starts real servers, with `project` open unless other folders are given."""
    clients = []

    async def start(settings=None, *, folders=(project,), env=None, command=("title-lsp",)):
        clients.append(client := Client())
        await client.start(settings, folders, env or {}, command)
        return client

    yield start
    for client in clients:
        await client.stop()


@pytest.fixture
def cli(project):
    """Runs the real command in `project`, with its output in pipes."""

    def run(*arguments, stdin="", cwd=project, env=None):
        return subprocess.run(
            ["title-lsp", *arguments],
            input=stdin,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run


@pytest.fixture
def shelf(home):
    return Shelf(home / "cache")
