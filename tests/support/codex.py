"""Writes sessions as Codex does, independently of the product's code."""

import os
import shlex
import sqlite3
import sys
import uuid
from contextlib import closing
from pathlib import Path

from tests.support.qwen import PROMPT, REPLY, compact
from tests.support.transcripts import Recorder, now

_SCHEMA = """CREATE TABLE IF NOT EXISTS threads (
    id TEXT PRIMARY KEY, cwd TEXT NOT NULL, title TEXT NOT NULL, first_user_message TEXT NOT NULL,
    history_mode TEXT NOT NULL, name TEXT)"""


def connect(folder):
    folder.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(folder / "state_5.sqlite", timeout=60, isolation_level=None)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute(_SCHEMA)
    return connection


def add_thread(folder, thread_id, cwd, *, name=None, mode="paginated"):
    with closing(connect(folder)) as connection:
        row = (thread_id, cwd, PROMPT, PROMPT, mode, name)
        connection.execute("INSERT OR IGNORE INTO threads VALUES (?, ?, ?, ?, ?, ?)", row)


def install_codex(behaviour="works"):
    """Put a stand-in `codex` on PATH, for this process and the servers that it starts later."""
    launcher = Path.home() / "bin" / "codex"
    launcher.parent.mkdir(exist_ok=True)
    command = [sys.executable, "-I", str(Path(__file__).with_name("codex_stand_in.py")), behaviour]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    launcher.chmod(0o755)
    os.environ["PATH"] = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"


def uninstall_codex():
    """The system's folders may hold a real one, so only our own folder stays on PATH."""
    os.environ["PATH"] = str(Path(sys.executable).parent)


class CodexSession(Recorder):
    def __init__(self, cwd, *, base=None, database=None, legacy=False, undoing=None, **header):
        """`undoing` is a thread that goes on in this new file."""
        self.id = undoing.id if undoing else str(uuid.uuid4())
        self.base = base or Path.home() / ".codex"
        self.database, self.legacy = database or self.base, legacy
        ids = f"{self.id}_{uuid.uuid4()}" if undoing else self.id
        super().__init__(self.base / f"sessions/2026/12/25/rollout-2026-12-25T15-11-34-{ids}.jsonl")
        add_thread(self.database, self.id, str(cwd), mode="legacy" if legacy else "paginated")
        usual = {"id": self.id, "timestamp": now(), "cwd": str(cwd), "source": "cli"}
        self.add("session_meta", **{**usual, "git": {"branch": "main"}, **header})

    def add(self, kind, **payload):
        return self.record({"timestamp": now(), "type": kind, "payload": payload})

    def _say(self, role, event, item, block, texts):
        content = [{"type": "input_text", "text": text} for text in texts]
        self.add("response_item", type="message", role=role, content=content)
        if self.legacy:
            return self.add("event_msg", type=event, message="\n".join(texts))
        said = {"type": item, "content": [{"type": block, "text": text} for text in texts]}
        return self.add("event_msg", type="item_completed", thread_id=self.id, item=said)

    def user(self, *texts):
        return self._say("user", "user_message", "UserMessage", "text", texts or [PROMPT])

    def assistant(self, text=REPLY):
        return self._say("assistant", "agent_message", "AgentMessage", "Text", [text])

    def tool_output(self, text):
        self.add("response_item", type="function_call_output", output=text)
        item = {"type": "CommandExecution", "stdout": text}
        return self.add("event_msg", type="item_completed", item=item)

    def title(self, text):
        column = "title" if self.legacy else "name"
        with closing(connect(self.database)) as connection:
            connection.execute(f"UPDATE threads SET {column} = ? WHERE id = ?", (text, self.id))
        return self.log_name(text)

    def log_name(self, text):
        with (self.base / "session_index.jsonl").open("ab") as file:
            file.write(compact({"id": self.id, "thread_name": text, "updated_at": now()}))
        return self

    def stored_name(self):
        with closing(connect(self.database)) as connection:
            query = "SELECT name FROM threads WHERE id = ?"
            return connection.execute(query, (self.id,)).fetchone()[0]
