"""`.` and `current`, typed after `!` in the real CLIs."""

import shutil

import pytest

from tests.real_agents.clis import Claude, Codex, Gemini, Qwen
from tests.real_agents.terminal import wait_until
from tests.real_agents.wire import question
from tests.support.library import Shelf

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]


@pytest.mark.parametrize("kind", [Claude, Codex, Gemini, Qwen])
def test_rename_from_inside_names_that_session(install, cli, kind):
    def named():
        return [
            row["firstPrompt"]
            for row in Shelf().rows().values()
            if row.get("title") == "Coupon bug"
        ]

    agent = install(kind)
    agent.chat("otter")
    terminal = agent.open()
    agent.ask(terminal, "walrus")
    terminal.type("!")
    wait_until(lambda: "shell mode" in terminal.screen().lower(), terminal.screen)
    # Codex runs the command in a login shell, which has a PATH of its own.
    terminal.submit(f"{shutil.which('title-lsp')} rename . Coupon bug", named)
    assert named() == [question("walrus")]
    if kind in (Claude, Qwen):
        # As from tmux's status line, which is outside the agent.
        assert cli("current", "--tmux").stdout == "Coupon bug\n"
