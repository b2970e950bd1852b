"""Puts stand-ins for the agents on PATH, and watches their processes."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.providers.replies import AS_JSON

_SCRIPT = Path(__file__).with_name("agent_stand_in.py")


def install_stand_ins(*names, **plan):
    """With `says=None`, they answer batches too, and name each excerpt by its first words."""
    home = Path.home()
    (home / "bin").mkdir(exist_ok=True)
    # Only these, whatever this machine has installed.
    os.environ["PATH"] = f"{home / 'bin'}:{Path(sys.executable).parent}"
    for name in names:
        launcher = home / "bin" / name
        launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{_SCRIPT}" {name} "$@"\n')
        launcher.chmod(0o755)
    (home / "plan.json").write_text(json.dumps({"says": AS_JSON, **plan}))


def last_call():
    with suppress(FileNotFoundError):
        return json.loads((Path.home() / "call.json").read_text())
    return None


def all_calls():
    file = Path.home() / "calls.jsonl"
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
