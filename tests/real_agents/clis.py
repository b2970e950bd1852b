"""The real agent CLIs, each set up in the scratch home to talk to the scripted model."""

import json
import os
import shlex
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import NamedTuple

from tests.real_agents.terminal import PATIENCE, Terminal
from tests.real_agents.wire import answer, question
from tests.support.checkout import TOOLS

MODULES = TOOLS / "agents" / "node_modules"
NODE = TOOLS / "agents" / "node" / "bin" / "node"
_QUIET = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


def _write(name, content):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


class Command(NamedTuple):
    typed: str
    menu: str = ""
    """What the menu of commands shows once it has caught up."""
    done: str = ""


class Cli:
    ready = "Type your message"
    leave = Command("/quit", menu="xit the cli")
    compaction = Command("/compress", menu="Compresses the context", done="compressed from")
    picker = "--resume"

    def __init__(self, model, project):
        self.model, self.project = model, project
        self.origin = model.url.removesuffix("/v1")
        self.terminals = []
        launch = shlex.join(map(str, self.command()))
        launcher = _write(f"bin/{self.name}", f'#!/bin/sh\nexec {launch} "$@"\n')
        launcher.chmod(0o755)
        # title-lsp inherits this PATH, and so finds the same `codex`.
        os.environ["PATH"] = f"{launcher.parent}:{NODE.parent}:{os.environ['PATH']}"
        (temporary := Path.home() / "tmp").mkdir(exist_ok=True)
        self.env = {**os.environ, "TMPDIR": str(temporary), "SHELL": "/bin/sh"}
        self.env |= {"TERM": "xterm-256color", "DO_NOT_TRACK": "1", **self.configure()}

    def run(self, *arguments):
        # Through a pipe, Qwen Code's output can be cut short.
        with tempfile.TemporaryFile("w+") as output:
            finished = subprocess.run(
                [self.name, *arguments],
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=PATIENCE,
            )
            output.seek(0)
            assert finished.returncode == 0, output.read()
            return output.read()

    def open(self, *arguments, ready=None):
        self.terminals.append(terminal := Terminal([self.name, *arguments], self.project, self.env))
        terminal.wait_for(ready or self.ready)
        return terminal

    def ask(self, terminal, topic):
        terminal.submit(question(topic), lambda: answer(topic) in terminal.screen())

    def quit(self, terminal):
        terminal.submit(self.leave.typed, terminal.has_ended, menu=self.leave.menu)

    def compact(self, terminal):
        typed, menu, done = self.compaction
        terminal.submit(typed, lambda: done in terminal.screen(), menu=menu)

    def chat(self, *topics):
        terminal = self.open()
        for topic in topics:
            self.ask(terminal, topic)
        self.quit(terminal)

    def history_sent(self, *arguments):
        """Ask one more question headlessly, and return the request that the model got."""
        probe = question(f"probe{uuid.uuid4().hex[:8]}")
        self.run(*arguments, probe)
        bodies = (json.dumps(call.body) for call in self.model.calls)
        return max((body for body in bodies if probe in body), key=len)

    def resume(self, session_id):
        return self.history_sent("--resume", session_id, "-p")

    def carry_on(self):
        return self.history_sent("--continue", "-p")

    def launched(self, argv, folder):
        """As `resume`, for a command line that title-lsp gave."""
        self.project = folder
        return self.history_sent(*argv[1:], "-p")

    def listing(self):
        """What its picker shows, once a prompt is there."""
        return self.open(self.picker, ready="Tell me about").screen()

    def assert_lists(self, title):
        """Open the CLI's own picker, and wait until it shows `title`."""
        self.open(self.picker, ready=title).close()


class Qwen(Cli):
    name = "qwen"

    def command(self):
        return [NODE, MODULES / "qwen-0.24" / "cli-entry.js"]

    def configure(self):
        models = [
            {"id": m, "baseUrl": self.model.url, "envKey": "DUMMY_KEY"} for m in ("big", "fast")
        ]
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "modelProviders": {"openai": models},
            "model": {"name": "big"},
            "fastModel": "fast",
            "memory": {"enableManagedAutoMemory": False},
            "ui": {"enableFollowupSuggestions": False},
            "tools": {"useRipgrep": False},
        }
        _write(".qwen/settings.json", _QUIET | settings)
        return {"DUMMY_KEY": "dummy"}

    def listing(self):
        return self.run("sessions", "list", "--json")

    def assert_lists(self, title):
        assert title in self.listing()


class OldQwen(Qwen):
    def command(self):
        return [NODE, MODULES / "qwen-0.15" / "cli.js"]

    # This version has no command that lists sessions.
    listing, assert_lists = Cli.listing, Cli.assert_lists


class Claude(Cli):
    name = "claude"
    ready = "❯"
    leave = Command("/exit")
    compaction = Command("/compact", done="Compacted")

    def command(self):
        return [min(MODULES.glob("@anthropic-ai/claude-code-linux-*/claude"))]

    def configure(self):
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        _write(".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
        switches = (
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_AUTOUPDATER",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
        )
        return dict.fromkeys(switches, "1") | {
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "CLAUDE_CODE_TMPDIR": str(Path.home() / "tmp"),
        }


class Codex(Cli):
    name = "codex"
    ready = "scripted"
    leave = Command("/quit")
    compaction = Command("/compact", done="Context compacted")
    picker = "resume"

    def command(self):
        return [NODE, MODULES / "@openai" / "codex" / "bin" / "codex.js"]

    def configure(self):
        config = f"""
            model = "scripted"
            model_provider = "loopback"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ daemon_auto_start = false, daemon_updates = false, plugins = false }}
            projects."{self.project}".trust_level = "trusted"

            [model_providers.loopback]
            name = "loopback"
            base_url = "{self.model.url}"
            env_key = "DUMMY_KEY"
            wire_api = "responses"
        """
        _write(".codex/config.toml", config)
        return {"DUMMY_KEY": "dummy"}

    def resume(self, session_id):
        return self.history_sent("exec", "resume", session_id)

    def launched(self, argv, folder):
        # `codex exec` takes other options, so this one needs the terminal.
        self.project = folder
        self.configure()
        terminal = self.open(*argv[1:])
        self.ask(terminal, "probe")
        self.quit(terminal)
        return max((json.dumps(call.body) for call in self.model.calls), key=len)

    def carry_on(self):
        return self.history_sent("exec", "resume", "--last")


class Gemini(Cli):
    name = "gemini"

    def command(self):
        return [NODE, MODULES / "@google" / "gemini-cli" / "bundle" / "gemini.js"]

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        _write(".gemini/settings.json", _QUIET | settings)
        _write(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.origin}

    def launched(self, argv, folder):
        self.project = folder
        self.configure()
        return super().launched(argv, folder)

    def listing(self):
        return self.run("--list-sessions")

    def assert_lists(self, title):
        assert title in self.listing()

    def carry_on(self):
        return self.resume("latest")
