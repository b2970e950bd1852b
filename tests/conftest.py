import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.support.model import ScriptedModel

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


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


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()
