"""A real code-server in a scratch folder, with the packaged extension installed."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from tests.support.checkout import CHECKOUT, TOOLS
from tests.vscode.waiting import TIMEOUT, until

CHAT_EXTENSION = Path(__file__).with_name("chat-extension")
QUIET = {
    "breadcrumbs.enabled": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.colorTheme": "Dark Modern",
    # VS Code may focus a new reader late, which would close a picker that a test has just opened.
    "workbench.quickOpen.closeOnFocusLost": False,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


def packaged_extension():
    found = list(CHECKOUT.glob("dist/*.vsix"))
    assert len(found) == 1, "scripts/test-vscode packages the extension"
    return found[0]


class CodeServer:
    """Its PATH is the folder `programs` alone, so a test decides what is installed."""

    def __init__(self, home, env=None):
        self.home = home
        self.data = home / "code-server"
        self.programs = home / "programs"
        self.port_file = home / "chat-port"
        self.output = home / "code-server.log"
        self.programs.mkdir()
        self.env = {
            "HOME": str(home),
            "TITLE_LSP_HOME": str(home / "title-lsp"),
            # The empty entry means the current folder, from which nothing may be run.
            "PATH": f":{self.programs}",
            "LANG": "C.UTF-8",
            # A zone where it is about noon, so that no run sees the day change.
            "TZ": f"Etc/GMT{datetime.now(UTC).hour - 12:+d}",
            "CHAT_PORT_FILE": str(self.port_file),
            "EXTENSIONS_GALLERY": "{}",
            # Without it, a login shell is asked for the environment and sets PATH anew.
            "VSCODE_CLI": "1",
            **(env or {}),
        }
        (self.data / "User").mkdir(parents=True)
        (self.data / "User" / "settings.json").write_text(json.dumps(QUIET))
        shutil.copytree(CHAT_EXTENSION, self.data / "extensions" / "tests.chat-1.0.0")
        self.install(packaged_extension())

    def install(self, vsix):
        command = self._command("--install-extension", vsix)
        subprocess.run(command, env=self.env, cwd=self.home, check=True, timeout=TIMEOUT)

    def start(self, *, restricted=False):
        flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-proxy"]
        flags += ["--disable-telemetry", "--disable-update-check"]
        if not restricted:
            flags.append("--disable-workspace-trust")
        with self.output.open("w") as file:
            self.process = subprocess.Popen(
                self._command(*flags),
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def url(self):
        return until(lambda: re.search(r"listening on (http://\S+)\n", self.output.read_text()))[1]

    def stop(self):
        # Terminals are in process groups of their own.
        descendants = psutil.Process(self.process.pid).children(recursive=True)
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def provide(self, name, program):
        (self.programs / name).symlink_to(program)

    def language_servers(self):
        """A process that a server started itself does not count."""
        found = {}
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                is_server = any(word.endswith("/title-lsp") for word in process.cmdline())
                if is_server and process.ppid() not in found:
                    found[process.pid] = process
        return list(found.values())

    def language_server(self):
        """The one that is running, if any."""
        found = self.language_servers()
        assert len(found) <= 1, found
        return next(iter(found), None)

    def parents_of(self, program):
        """The names of the programs that started this one."""
        path = str(self.programs / program)
        names = set()
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if path in process.cmdline()[:2]:
                    names.add(os.path.basename(process.parent().exe()))
        return names

    def log(self):
        """What the extension wrote to its output channel."""
        return "".join(path.read_text() for path in self.data.rglob("title-lsp.log"))

    def machine_settings(self):
        return json.loads((self.data / "Machine" / "settings.json").read_text())

    def _command(self, *arguments):
        # conda-forge's launcher splits its arguments at spaces.
        prefix = TOOLS / "code-server"
        entry = prefix / "share" / "code-server" / "out" / "node" / "entry.js"
        assert entry.exists(), "scripts/test-vscode installs code-server"
        folders = ["--user-data-dir", self.data, "--extensions-dir", self.data / "extensions"]
        return [prefix / "bin" / "node", entry, *folders, *arguments]
