"""Writes transcripts as Claude Code does, independently of the product's code."""

import json
import os
import re
import uuid
from pathlib import Path

from tests.support.qwen import PROMPT, REPLY, records
from tests.support.transcripts import Recorder, now


class ClaudeSession(Recorder):
    def __init__(self, cwd, *, base=None, entrypoint="cli"):
        self.id, self.cwd, self.entrypoint = str(uuid.uuid4()), str(cwd), entrypoint
        self.base = base or Path.home() / ".claude"
        self.leaf = None
        slug = re.sub("[^a-zA-Z0-9]", "-", self.cwd)
        super().__init__(self.base / "projects" / slug / f"{self.id}.jsonl")
        self.record({"type": "mode", "mode": "normal", "sessionId": self.id})

    def add(self, **fields):
        start = {"parentUuid": self.leaf, "isSidechain": False}
        self.leaf = str(uuid.uuid4())
        end = {"uuid": self.leaf, "timestamp": now(), "entrypoint": self.entrypoint}
        end |= {"cwd": self.cwd, "sessionId": self.id, "version": "2.1.358", "gitBranch": "main"}
        return self.record({**start, **fields, **end})

    def user(self, *texts, **fields):
        texts = texts or [PROMPT]
        content = texts[0] if len(texts) == 1 else [{"type": "text", "text": t} for t in texts]
        return self.add(type="user", message={"role": "user", "content": content}, **fields)

    def blocks(self, *blocks, model="claude-opus", **fields):
        message = {"type": "message", "role": "assistant", "model": model, "content": blocks}
        return self.add(message=message, type="assistant", **fields)

    def assistant(self, text=REPLY, **fields):
        return self.blocks({"type": "text", "text": text}, **fields)

    def tool_output(self, text):
        self.blocks({"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {}})
        result = {"tool_use_id": "toolu_1", "type": "tool_result", "content": text}
        return self.add(type="user", message={"role": "user", "content": [result]})

    def result(self, text, *beside, is_error=True, **fields):
        self.blocks({"type": "tool_use", "id": "toolu_1", "name": "Task", "input": {}})
        result = {"type": "tool_result", "content": text, "is_error": is_error}
        return self.add(type="user", message={"content": [result, *beside]}, **fields)

    def command(self, name, words=""):
        return self.user(f"<command-name>{name}</command-name><command-args>{words}</command-args>")

    def title(self, text):
        return self.record({"type": "ai-title", "aiTitle": text, "sessionId": self.id})

    def manual_title(self, text):
        return self.record({"type": "custom-title", "customTitle": text, "sessionId": self.id})

    def sidecar(self, text):
        (folder := self.path.with_suffix("")).mkdir(exist_ok=True)
        (folder / "custom-title.json").write_text(json.dumps({"customTitle": text, "by": "user"}))
        return self

    def register(self):
        """Mark the session as open, and return the entry to delete when it exits."""
        entry = self.base / "sessions" / f"{os.getpid()}.json"
        entry.parent.mkdir(exist_ok=True)
        entry.write_text(json.dumps({"pid": os.getpid(), "sessionId": self.id}))
        return entry

    def last_record(self):
        return records(self.path)[-1]
