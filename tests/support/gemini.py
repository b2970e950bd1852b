"""Writes sessions as Gemini CLI does, independently of the product's code."""

import hashlib
import json
import uuid
from pathlib import Path

from tests.support.qwen import PROMPT, REPLY, records
from tests.support.transcripts import Recorder, now

AFTER_SUMMARY = "Got it. Thanks for the additional context!"


def project_hash(cwd):
    return hashlib.sha256(str(cwd).encode()).hexdigest()


class GeminiSession(Recorder):
    def __init__(self, cwd, *, base=None, hashed=False, **header):
        """`hashed` puts it where older versions did, in a folder that does not name its project."""
        self.id = header.get("sessionId") or str(uuid.uuid4())
        self.base = base or Path.home() / ".gemini"
        self.folder = self.base / "tmp" / (project_hash(cwd) if hashed else Path(cwd).name)
        name = f"session-2026-12-25T15-{uuid.uuid4().hex[:4]}-{self.id[:8]}.jsonl"
        super().__init__(self.folder / "chats" / name)
        if not hashed:
            (self.folder / ".project_root").write_text(str(cwd))
        self.messages = []
        started = now()
        usual = {"sessionId": self.id, "projectHash": project_hash(cwd), "startTime": started}
        self.record({**usual, "lastUpdated": started, "kind": "main", **header})

    def add(self, kind, content, **fields):
        message = {"id": str(uuid.uuid4()), "timestamp": now(), "type": kind, "content": content}
        self.messages.append(message | fields)
        return self.record(self.messages[-1]).record({"$set": {"lastUpdated": now()}})

    def user(self, *texts, **fields):
        return self.add("user", [{"text": text} for text in texts or [PROMPT]], **fields)

    def assistant(self, text=REPLY):
        return self.add("gemini", text, thoughts=[{"subject": "THOUGHT"}])

    def tool_output(self, text, said=""):
        response = [{"functionResponse": {"id": "call_1", "response": {"output": text}}}]
        self.assistant(said)
        for call in ({"status": "scheduled"}, {"status": "success", "result": response}):
            self.record({**self.messages[-1], "toolCalls": [{"id": "call_1", **call}]})
        return self.add("user", response)

    def compress(self, summary, *, keeping):
        replaced, self.messages = self.messages, []
        self.user(summary).add("gemini", [{"text": AFTER_SUMMARY}])
        for message in replaced[-keeping:]:
            self.add(message["type"], message["content"])
        return self.record({"$patch": {"removeIds": [message["id"] for message in replaced]}})

    def title(self, text):
        return self.record({"$set": {"summary": text}})

    def save_as_document(self, **fields):
        """Turn the file into the older form, which is one indented JSON document."""
        document = {**records(self.path)[0], "messages": self.messages, **fields}
        self.path.unlink()
        self.path = self.path.with_suffix(".json")
        self.path.write_text(json.dumps(document, indent=2))
        return self
