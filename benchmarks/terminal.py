"""Times the picker and `current` on the history of `speed.py`, and prints ratios. Linux only."""

import argparse
import os
import pty
import select
import subprocess
import sys
import termios
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from history import COMMON_WORD, TURNS, History, project_folder
from probe import TITLE_LSP, command_seconds, environment, medians, seconds
from speed import MANY, SESSIONS, ratio

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("painted")
Empty().run()
"""


class Screen:
    def __init__(self, controller: int) -> None:
        self._controller = controller

    def press(self, keys: str) -> None:
        os.write(self._controller, keys.encode())

    def wait_for(self, text: str) -> None:
        drawn = b""
        while text.encode() not in drawn:
            if not select.select([self._controller], [], [], 60)[0]:
                raise RuntimeError(f"{text!r} was not drawn")
            drawn = drawn[-200:] + os.read(self._controller, 65536)

    def settle(self) -> None:
        """Wait for a pause in drawing. It must be shorter than a blink of the cursor."""
        while select.select([self._controller], [], [], 0.3)[0]:
            os.read(self._controller, 65536)


@contextmanager
def on_terminal(command: Sequence[str], home: Path) -> Iterator[Screen]:
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    env = {**environment(home), "TERM": "xterm-256color"}
    with subprocess.Popen(
        command, cwd=project_folder(home), env=env, stdin=terminal, stdout=terminal, stderr=terminal
    ) as process:
        try:
            yield Screen(controller)
        finally:
            process.kill()
    os.close(terminal)
    os.close(controller)


def first_paint(command: Sequence[str], home: Path, text: str) -> float:
    started = time.perf_counter()
    with on_terminal(command, home) as screen:
        screen.wait_for(text)
        taken = time.perf_counter() - started
        screen.settle()
    return taken


def keystroke(home: Path, words: list[str], runs: int) -> float:
    """From the last key of a query of two words and a filter, until its rows are drawn."""
    remaining = iter(words)

    def press() -> float:
        query = f"{next(remaining)} {next(remaining)[:-1]}"
        for keys in ("\x15", f"{query} agent:claud"):
            screen.press(keys)
            screen.settle()
        # No agent has that name, so there is no row until this key.
        started = time.perf_counter()
        screen.press("e")
        screen.wait_for("▌")
        return time.perf_counter() - started

    with on_terminal([TITLE_LSP, "find", "--all"], home) as screen:
        screen.wait_for("claude")
        time.sleep(5)
        return medians(runs, press)[0]


def current(home: Path, runs: int) -> list[float]:
    def run(command: Sequence[str], env: Mapping[str, str]) -> float:
        return seconds(partial(subprocess.run, command, env=env, check=True, capture_output=True))

    # In the usual folders, as finding those is part of the work.
    (usual := home / ".cache/title-lsp").parent.mkdir(exist_ok=True)
    usual.unlink(missing_ok=True)
    usual.symlink_to(home / "title-lsp/cache")
    session = next(home.glob(".claude/projects/*/*.jsonl")).stem
    env = {**environment(home), "TITLE_LSP_HOME": "", "CLAUDE_CODE_SESSION_ID": session}
    bare = partial(run, [sys.executable, "-c", "pass"], env)
    return medians(3 * runs, partial(run, [TITLE_LSP, "current"], env), bare)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fast-resume", default="fr", help="fast-resume's `fr` executable")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="the folder in which `speed.py` kept its history")
    options = parser.parse_args()
    runs, history = options.runs, History()
    with TemporaryDirectory() as scratch:
        homes = {}
        for sessions in (SESSIONS, MANY):
            home = homes[sessions] = (
                options.keep or Path(scratch)
            ).absolute() / f"claude-{sessions}-{TURNS}"
            if not home.exists():
                history.write(home, "claude", sessions, sessions // 50, TURNS)
            command_seconds([TITLE_LSP, "list", "--all"], home, home, expect="claude")
            ours, theirs = current(home, runs)
            ratio(f"`current`, {sessions} sessions", ours, theirs, "`python -c pass`", 6)

        empty = partial(first_paint, [sys.executable, "-c", EMPTY_APP], homes[SESSIONS], "painted")
        ours, theirs = medians(
            runs, partial(first_paint, [TITLE_LSP], homes[SESSIONS], "claude"), empty
        )
        ratio("The picker's first rows", ours, theirs, "An empty Textual app")

        search = [options.fast_resume, "--json", "--limit", "50", COMMON_WORD]
        warm = partial(command_seconds, search, homes[MANY], homes[MANY], expect="claude")
        warm()
        ours, [theirs] = keystroke(homes[MANY], history.frequent, runs), medians(runs, warm)
        ratio(f"A key to new rows, {MANY} sessions", ours, theirs, "fast-resume's warm command", 3)


if __name__ == "__main__":
    main()
