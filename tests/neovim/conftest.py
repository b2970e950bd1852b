import os
import re

import pytest

from tests.neovim.editor import PLUGINS, Editor
from tests.support.checkout import TOOLS


@pytest.fixture(params=["0.11", "0.12"])
def version(request):
    return request.param


@pytest.fixture
def launch(version, project):
    editors = []

    def start(env=None, *, with_plugin=True, plugins=()):
        if plugins and not (PLUGINS / ".installed").exists():
            pytest.skip("scripts/test-neovim could not get the plugins")
        editor = Editor(version, project, env or {}, with_plugin=with_plugin, plugins=plugins)
        editors.append(editor)
        return editor

    yield start
    try:
        for editor in editors:
            if editor.process.poll() is None:
                # An error in a callback fails no call. It only shows in the message history.
                messages = editor.messages()
                assert not re.search(r"\bE\d+:|stack traceback|LSP\[", messages), messages
    finally:
        for editor in editors:
            editor.end()


@pytest.fixture
def nvim(launch):
    return launch()


@pytest.fixture
def programs(home):
    """An environment with fzf, curl, and agents that note each start and stay open."""
    folder = home / "bin"
    folder.mkdir()
    for name in ("fzf", "curl"):
        (folder / name).symlink_to(TOOLS / "editor-programs" / "bin" / name)
    for name in ("qwen", "claude"):
        agent = folder / name
        agent.write_text(
            '#!/bin/sh\nprintf "%s\\n" "$(pwd -P) $*" >> "$HOME/started"\necho ready\nexec cat\n'
        )
        agent.chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
