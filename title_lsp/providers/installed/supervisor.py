"""A process that runs one agent, and ends it and all its children when our input closes.

That input closes however title-lsp ends, even by SIGKILL. An agent that was left alone would go on
retrying for minutes. The job is the first line of input, and the output is one JSON array.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# Long enough to finish saving a renewed sign-in.
_GRACE_SECONDS = 1
_MAX_OUTPUT = 16 << 20


def main() -> None:
    done = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    job = json.loads(line)
    _set_after(lambda: os.read(0, 1), done)
    folder = Path(job["folder"])
    try:
        outcome = _run(job, folder, done)
    except OSError as error:
        outcome = None, "", str(error)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        print(json.dumps(outcome), flush=True)
    # An orderly exit could wait for the thread that still reads our input.
    os._exit(0)


def _run(job: dict[str, Any], folder: Path, done: threading.Event) -> tuple[int | None, str, str]:
    folder.mkdir(mode=0o700)
    for name, text in job["files"].items():
        (folder / name).write_bytes(text.encode())
    # Files, since Qwen Code's output can be cut short in a pipe.
    with (
        open(folder / "input", "rb") as given,
        open(folder / "output", "w+b") as output,
        open(folder / "errors", "w+b") as errors,
    ):
        agent = subprocess.Popen(
            job["argv"],
            cwd=job["cwd"],
            env=job["env"],
            stdin=given,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            _set_after(agent.wait, done)
            done.wait()
        finally:
            _end(agent)
        output.seek(0)
        errors.seek(0)
        stdout, stderr = (f.read(_MAX_OUTPUT).decode(errors="replace") for f in (output, errors))
        return agent.returncode, stdout, stderr


def _set_after(waiting: Callable[[], object], event: threading.Event) -> None:
    def wait() -> None:
        try:
            waiting()
        finally:
            event.set()

    threading.Thread(target=wait, daemon=True).start()


def _end(agent: subprocess.Popen[bytes]) -> None:
    """npm's launchers start the real program as a child, which would outlive them."""
    if sys.platform == "win32":
        if agent.poll() is None:
            import psutil

            with suppress(psutil.Error):
                for child in psutil.Process(agent.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            agent.kill()
    else:
        deadline = time.monotonic() + _GRACE_SECONDS
        with suppress(OSError):  # Raised as soon as none of them is left.
            os.killpg(agent.pid, signal.SIGTERM)
            while time.monotonic() < deadline:
                time.sleep(0.01)
                os.killpg(agent.pid, 0)
            os.killpg(agent.pid, signal.SIGKILL)
    agent.wait()


if __name__ == "__main__":
    main()
