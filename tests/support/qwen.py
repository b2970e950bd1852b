"""Writes and inspects transcripts as Qwen Code does, independently of the product's code."""

import json
import os
import re
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

PROMPT = "The cart total is off by one cent when a coupon is applied. Why?"
REPLY = "Each line is rounded before the discount is taken."


def compact(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def records(path):
    found = []
    for line in Path(path).read_bytes().split(b"\n"):
        try:
            found.append(json.loads(line))
        except ValueError:
            continue
    return found


def titles(path):
    return [r["systemPayload"] for r in records(path) if r.get("subtype") == "custom_title"]


def resumed(path):
    """The records that a resume reaches, from the last one back along `parentUuid`."""
    links = [r for r in records(path) if "uuid" in r and "artifact" not in r.get("subtype", "")]
    by_id = {record["uuid"]: record for record in links}
    chain = [links[-1]]
    while chain[-1]["parentUuid"]:
        chain.append(by_id[chain[-1]["parentUuid"]])
    return chain[::-1]


def assert_whole(path):
    assert resumed(path) == records(path)


def fed_path(session_id="s1"):
    [path] = Path(os.environ["TITLE_LSP_HOME"]).glob(f"projects/*/chats/{session_id}.jsonl")
    return path


def debug_lines(session_id="s1"):
    path = Path(os.environ["TITLE_LSP_HOME"], "debug", f"{session_id}.txt")
    return path.read_text().splitlines() if path.exists() else []


def _later_than_the_last():
    """Times are stored in milliseconds, and sessions made in the same one would have no order."""
    started = time.time_ns() // 10**6
    while time.time_ns() // 10**6 == started:
        pass
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class QwenSession:
    def __init__(self, cwd, *, version="0.24.4", headless=False, base=None, time=None):
        self.id = str(uuid.uuid4())
        self.cwd, self.version, self.time = str(cwd), version, time
        self.base = base or Path.home() / ".qwen"
        slug = re.sub("[^a-zA-Z0-9]", "-", self.cwd)
        self.path = self.base / "projects" / slug / "chats" / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.leaf = None
        if not headless and version.startswith("0.24"):
            self.add("system", subtype="file_history_snapshot", systemPayload={"snapshots": []})

    def line(self, kind, **fields):
        """The next record, chained to the leaf that a running Qwen Code would have in memory."""
        record = {
            "uuid": str(uuid.uuid4()),
            "parentUuid": self.leaf,
            "sessionId": self.id,
            "timestamp": self.time or _later_than_the_last(),
            "type": kind,
            "cwd": self.cwd,
            "version": self.version,
            "gitBranch": "main",
            **fields,
        }
        self.leaf = record["uuid"]
        return compact(record)

    def write(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def add(self, kind, **fields):
        return self.write(self.line(kind, **fields))

    def user(self, text=PROMPT):
        return self.add("user", message={"role": "user", "parts": [{"text": text}]})

    def assistant(self, text=REPLY):
        return self.add("assistant", message={"role": "model", "parts": [{"text": text}]})

    def talk(self, prompt=PROMPT, reply=REPLY):
        return self.user(prompt).assistant(reply)

    def tool_output(self, size, times=1):
        message = {"role": "user", "parts": [{"functionResponse": {"output": "x" * size}}]}
        for _ in range(times):
            self.add("tool_result", message=message)
        return self

    def command(self, typed, **fields):
        for phase in ("invocation", "result"):
            payload = {"phase": phase, "rawCommand": typed, **fields}
            self.add("system", subtype="slash_command", systemPayload=payload)
        return self

    def title(self, text, source="manual"):
        payload = {"customTitle": text, **({"titleSource": source} if source else {})}
        return self.add("system", subtype="custom_title", systemPayload=payload)

    def register(self, pid=None, **fields):
        """Mark the session as open, and return the entry to delete when it exits."""
        pid = pid or os.getpid()
        entry = self.base / "sessions" / f"{pid}-{self.id[:8]}.json"
        entry.parent.mkdir(exist_ok=True)
        entry.write_text(json.dumps({"pid": pid, "sessionId": self.id, "cwd": self.cwd, **fields}))
        return entry
