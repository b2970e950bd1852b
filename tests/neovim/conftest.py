import re

import pytest

from tests.neovim.editor import Editor


@pytest.fixture(params=["0.11", "0.12"])
def version(request):
    return request.param


@pytest.fixture
def launch(version, project):
    editors = []

    def start(env=None, *, with_plugin=True):
        editors.append(Editor(version, project, env or {}, with_plugin=with_plugin))
        return editors[-1]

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
