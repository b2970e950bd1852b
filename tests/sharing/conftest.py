import json
import os
import sys

import pytest

from tests.support.library import Shelf


@pytest.fixture
def shelf(project):
    return Shelf(project)


@pytest.fixture
def stand_in(home):
    """Puts a program on PATH that records its calls. Returns a function that reads them."""

    def install(name, ending=""):
        program, log = home / "bin" / name, home / f"{name}.calls"
        program.parent.mkdir(exist_ok=True)
        program.write_text(
            f"#!{sys.executable}\nimport json, os, sys\n"
            f"with open({str(log)!r}, 'a') as log:\n"
            f"    print(json.dumps([os.getcwd(), *sys.argv[1:]]), file=log)\n{ending}\n"
        )
        program.chmod(0o755)
        os.environ["PATH"] = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        log.touch()
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install
