import asyncio
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.client import Client
from tests.support.forks import Forker
from tests.support.model import ScriptedModel
from tests.support.shelf import Shelf
from title_lsp.indexing.feed import CLOCK_SLACK

FORKED = ("a fork of title-lsp",)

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


@pytest.fixture(scope="session")
def forker(tmp_path_factory):
    if sys.platform != "linux":
        yield None
        return
    with closing(Forker(tmp_path_factory.mktemp("forker"))) as started:
        yield started


@pytest.fixture
async def serve(project, forker, monkeypatch):
    """Starts real servers, with `project` open unless other folders are given.

    One with no `command` of its own is a fork, where the system has those.
    """
    clients, execute = [], asyncio.create_subprocess_exec

    def spawn(*command, **options):
        return forker.start(options["env"]) if command == FORKED else execute(*command, **options)

    monkeypatch.setattr(asyncio, "create_subprocess_exec", spawn)

    async def start(settings=None, *, folders=(project,), env=None, command=None):
        clients.append(client := Client())
        # A file that is younger than this counts as written after the start.
        await asyncio.sleep(CLOCK_SLACK)
        usual = FORKED if forker else ["title-lsp"]
        await client.start(settings, folders, env or {}, command or usual)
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
