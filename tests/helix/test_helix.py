"""Real Helix in tmux, with the configuration lines of the guide."""

import re
import subprocess
import time

import pytest

from tests.support.checkout import CHECKOUT, TOOLS
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, titles

pytestmark = [pytest.mark.editors, pytest.mark.timeout(400)]

GUIDE = (CHECKOUT / "docs" / "other-editors.md").read_text("utf-8")
PATIENCE = 90


class Helix:
    def __init__(self, folder, file):
        self.folder = folder
        program = TOOLS / "helix" / "bin" / "hx"
        # With -v, its log tells when the server is ready, which the screen does not.
        self.log = folder.parent / "helix.log"
        command = [program, "-v", "--log", self.log, file]
        self.tmux("new-session", "-d", "-x", "200", "-y", "40", *command)

    def tmux(self, *arguments, check=True):
        # The socket's path is relative, as a whole one may be too long.
        tmux = [TOOLS / "editor-programs" / "bin" / "tmux", "-u", "-f", "/dev/null", "-S", "tmux"]
        options = {"capture_output": True, "encoding": "utf-8", "check": check}
        return subprocess.run([*tmux, *arguments], cwd=self.folder, **options).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", check=False)

    def until(self, probe):
        deadline = time.monotonic() + PATIENCE
        while not probe():
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.1)

    def press(self, *keys, showing):
        self.tmux("send-keys", *keys)
        self.until(lambda: re.search(showing, self.screen()))


@pytest.fixture
def session(project):
    QwenSession(project).talk().title("Coupons")
    session = QwenSession(project).title("Slow page")
    for number in range(30):
        session.talk(f"Question {number}", f"Answer {number}")
    return session.talk("Why is it slow?", "The thumbnails are huge.")


@pytest.fixture
def helix(home, project, model, session):
    languages = home / ".config" / "helix" / "languages.toml"
    languages.parent.mkdir(parents=True)
    languages.write_text(re.search(r"```toml\n(.*?)```", GUIDE, re.DOTALL)[1])
    (home / "title-lsp").mkdir()
    settings = "".join(f'{key} = "{value}"\n' for key, value in model.settings.items())
    (home / "title-lsp" / "config.toml").write_text(settings)
    (project / "notes.md").write_text("# Notes\n")
    editor = Helix(project, "notes.md")
    yield editor
    editor.tmux("kill-server", check=False)


def test_find_read_rename_and_make_an_auto_title(home, session, helix):
    helix.until(lambda: helix.log.exists() and '"initialized"' in helix.log.read_text("utf-8"))

    helix.press("Space", "S", showing="container")
    helix.press("thumbnials", showing="Slow page +shop · qwen · .* The thumb")
    helix.press("Enter", showing=rf"NOR .*{session.id}\.md")
    [file] = (home / "title-lsp" / "cache").glob(f"renderings/*/*{session.id}.md")
    line = file.read_text("utf-8").split("\n").index("The thumbnails are huge.") + 1
    assert re.search(rf"NOR .* {line}:5\b", helix.screen())

    helix.press("Space", "r", showing="rename-to:Slow page")
    helix.press("C-u", "Big pictures", "Enter", showing='Renamed to "Big pictures"')
    assert titles(session.path)[-1] == {"customTitle": "Big pictures", "titleSource": "manual"}
    helix.press("Space", "a", showing="Replace the typed name with an auto title")
    helix.press("Enter", showing=f'Renamed to "{TITLE}"')
    assert titles(session.path)[-1] == {"customTitle": TITLE, "titleSource": "auto"}
    helix.press(":reload", "Enter", "gg", showing=f"# {TITLE}")

    session.path.unlink()
    helix.until(lambda: not file.exists())
