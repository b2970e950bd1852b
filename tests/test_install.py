"""Installs the server outside the checkout, with the packages that `scripts/test` has fetched."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checkout import CHECKOUT, WHEELS, publish

pytestmark = pytest.mark.timeout(600)


def run(*command):
    result = subprocess.run(command, cwd=Path.home(), capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


def pip(*arguments):
    return run(sys.executable, "-m", "pip", *arguments, "--no-index", "--find-links", WHEELS)


def built_wheel(home):
    pip("wheel", "--no-deps", "--wheel-dir", home / "dist", CHECKOUT)
    [wheel] = (home / "dist").iterdir()
    return wheel


def git_url(home):
    return "git+" + publish(home / "origin")


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_demo_works_once_installed(home, source):
    programs = home / "venv" / "bin"
    os.environ["PIP_CONFIG_FILE"] = os.devnull
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    pip("--python", programs / "python", "install", "--no-compile", source(home))
    os.environ["PATH"] = os.defpath

    output = run(programs / "title-lsp", "demo")
    assert output.count("(auto)") == 4
    assert "Billing spike" in output.partition("The list")[2]
    place = run(programs / "python", "-c", "import title_lsp; print(title_lsp.__file__)")
    assert place.startswith(str(home))
