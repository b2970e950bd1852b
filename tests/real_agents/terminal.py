"""An interactive program on a tmux server of its own."""

import shlex
import subprocess
import tempfile
import time
from contextlib import suppress

import psutil

PATIENCE = 60


def wait_until(probe, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, f"Waited in vain.\n{explain()}"
        time.sleep(0.1)
    return found


class Terminal:
    def __init__(self, command, cwd, env, size=(160, 50)):
        # A socket's path must be short, which pytest's folders are not.
        self._folder = tempfile.TemporaryDirectory()
        self._env = env
        size = ("-x", str(size[0]), "-y", str(size[1]))
        started = self._tmux(
            "new-session", "-d", "-P", "-F", "#{pane_pid}", *size, "-c", cwd, shlex.join(command)
        )
        self._process = psutil.Process(int(started))

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket", *arguments]
        return subprocess.run(command, env=self._env, capture_output=True, text=True).stdout

    def screen(self, *, styled=False):
        return self._tmux("capture-pane", "-p", *["-e"] * styled)

    def type(self, *keys):
        self._tmux("send-keys", *keys)

    def wait_for(self, text):
        wait_until(lambda: text in self.screen(), lambda: f"No {text!r} in:\n{self.screen()}")

    def submit(self, text, taken, *, menu=""):
        """Paste `text`, wait for `menu`, and press Enter until `taken()`."""
        before = self.screen().count(text.strip())
        self._tmux("set-buffer", text)
        self._tmux("paste-buffer", "-p")
        wait_until(lambda: self.screen().count(text.strip()) > before, self.screen)
        # Enter picks from the menu of commands, which at first scrolls through all of them.
        wait_until(lambda: menu in (shown := self.screen()) and "▼" not in shown, self.screen)
        pressed = 0

        def press_again():
            # An Enter that comes too soon after a paste is ignored, and nothing shows when.
            nonlocal pressed
            if taken():
                return True
            if time.monotonic() > pressed + 1:
                self._tmux("send-keys", "Enter")
                pressed = time.monotonic()
            return False

        wait_until(press_again, self.screen)

    def press(self, key, then):
        self._tmux("send-keys", key)
        self.wait_for(then)

    def erase(self, text):
        """Empty the prompt, into which an undo has put `text` back."""
        self._tmux("send-keys", "C-u")
        wait_until(lambda: text not in self.screen(), self.screen)

    def has_ended(self):
        with suppress(psutil.NoSuchProcess):
            return self._process.status() == psutil.STATUS_ZOMBIE
        return True

    def close(self):
        with suppress(psutil.NoSuchProcess):
            ours = [self._process, *self._process.children(recursive=True)]
            for process in ours:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._tmux("kill-server")
        self._folder.cleanup()
