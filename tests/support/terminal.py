"""Runs the command on a real pseudo-terminal."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress


def on_terminal(*arguments, cwd, columns=100, typed=""):
    """Everything that the command wrote, styles included."""
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, columns))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = {**os.environ, "TERM": "xterm-256color"}
    with subprocess.Popen(["title-lsp", *arguments], cwd=cwd, env=environment, **streams):
        os.close(terminal)
        os.write(controller, typed.encode())
        output = b""
        with suppress(OSError):  # How Linux reports that the other side has closed.
            while piece := os.read(controller, 65536):
                output += piece
    os.close(controller)
    return output.decode()


def unstyled(output):
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", output)
