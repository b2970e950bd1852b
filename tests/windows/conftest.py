import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from unittest import mock

import pytest

# Windows programs do not start without these.
_SYSTEM_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")


@pytest.fixture(autouse=True)
def home(tmp_path):
    folder = tmp_path / "Zoë 李"
    (folder / "bin").mkdir(parents=True)
    python = Path(sys.executable).parent
    programs = folder / "bin", sysconfig.get_path("scripts"), python, python / "Library/bin"
    clean = {name: os.environ[name] for name in _SYSTEM_VARIABLES} | {
        "USERPROFILE": str(folder),
        "APPDATA": str(folder / "AppData/Roaming"),
        "LOCALAPPDATA": str(folder / "AppData/Local"),
        "TITLE_LSP_HOME": str(folder / "title-lsp"),
        "PATH": os.pathsep.join(map(str, programs)),
    }
    with mock.patch.dict(os.environ, clean, clear=True):
        yield folder


@pytest.fixture
def install_program(home):
    """Puts a Python script on PATH behind a batch file, as npm does with an agent."""

    def install(name, script, *arguments):
        (home / "bin" / f"{name}-main.py").write_text(script, "utf-8")
        command = " ".join([f'"{sys.executable}" -X utf8 "%~dp0{name}-main.py"', *arguments])
        (home / "bin" / f"{name}.cmd").write_text(f"@{command} %*\n")

    return install


@pytest.fixture
def start_python():
    """Starts a process, and waits for its first line. It ends when its input closes."""
    processes = []

    def start(*arguments, cwd=None):
        pipe = subprocess.PIPE
        process = subprocess.Popen([sys.executable, *arguments], cwd=cwd, stdin=pipe, stdout=pipe)
        processes.append(process)
        assert process.stdout.readline()
        return process

    yield start
    for process in processes:
        with process:
            pass
