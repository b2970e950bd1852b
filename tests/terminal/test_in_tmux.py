"""The picker and the documented status line, in a real terminal of 80 by 24."""

import os
import re

import pytest
from rich.cells import cell_len

from tests.real_agents.terminal import Terminal, wait_until
from tests.support.checkout import CHECKOUT, TOOLS
from tests.support.claude import ClaudeSession
from tests.support.qwen import QwenSession

pytestmark = pytest.mark.editors


@pytest.fixture
def start(project, home):
    terminals = []
    (home / "bin").mkdir()
    (home / "bin/qwen").write_text('#!/bin/sh\necho "resumed $2 in $(pwd -P)"\nexec cat\n')
    (home / "bin/qwen").chmod(0o755)
    path = f"{home / 'bin'}:{TOOLS / 'editor-programs/bin'}:{os.environ['PATH']}"

    def start(*command, **variables):
        env = {**os.environ, "PATH": path, "SHELL": "/bin/sh", **variables}
        terminals.append(Terminal(command, project, env, size=(80, 24)))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


def test_bare_command_finds_and_resumes(start, project):
    wanted = QwenSession(project).talk("Build the webhook queue", "```python\nimport this\n```")
    QwenSession(project).talk().title("排查手机结账页面加载缓慢" * 9 + "\x1b]0;owned\x07")
    ClaudeSession(project).talk()
    terminal = start("title-lsp")
    wait_until(lambda: "3 sessions in this project\n" in terminal.screen(), terminal.screen)
    terminal.wait_for("Build the webhook queue")
    rows = [
        line for line in terminal.screen().splitlines() if re.search(r"(qwen|claude) +1t", line)
    ]
    assert [cell_len(row) for row in rows] == [79] * 3
    assert "F1 help" in terminal.screen()
    terminal.type("webhok", "Enter")
    terminal.wait_for(f"resumed {wanted.id}")


def test_without_colour_the_cursor_and_the_match_still_show(start, project):
    QwenSession(project).talk("Build the webhook queue", "The `zebra` is in **place**.")
    terminal = start("title-lsp", "find", "zebra", NO_COLOR="1")
    terminal.wait_for("match 1 of 1")
    codes = set(re.findall(r"\x1b\[([\d;]*)m", terminal.screen(styled=True)))
    numbers = {int(number) for code in codes for number in code.split(";") if number}
    assert (7 in numbers, "▌" in terminal.screen()) == (True, True)
    assert numbers <= {0, 1, 2, 3, 4, 7, 39, 49}


def test_documented_status_line_shows_the_label_as_text(start, project, home):
    QwenSession(project).talk().title("Bug #[fg=red] #(touch owned) #{pid}").register()
    guide = (CHECKOUT / "docs/guide.md").read_text("utf-8")
    [lines] = re.findall(r"```tmux\n(.*?)```", guide, re.DOTALL)
    (home / "tmux.conf").write_text(lines + "set -g status-interval 1\n")
    inner = ["tmux", "-f", str(home / "tmux.conf"), "-S", "inner", "new", "cat"]
    terminal = start("env", "-u", "TMUX", *inner)
    try:
        terminal.wait_for("Bug #[fg=red] #(touch owned) #{pid}")
    finally:
        terminal.type("C-d")
        wait_until(terminal.has_ended)
    assert not list(home.rglob("owned"))
