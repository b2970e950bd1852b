"""Writes Cursor's stores as other programs' readers describe them. None was recorded."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

CREATED = 1798200000000
TABLES = """
    CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
"""
HEADERS = """
    CREATE TABLE IF NOT EXISTS composerHeaders (composerId TEXT PRIMARY KEY, workspaceId TEXT,
        lastUpdatedAt INTEGER, isArchived INTEGER, isSubagent INTEGER, value TEXT)
"""


class Editor:
    """A running editor, which keeps its database open."""

    def __init__(self, user=None, journal="wal"):
        self.user = user or Path.home() / ".config/Cursor/User"
        (self.user / "globalStorage").mkdir(parents=True)
        self.path = self.user / "globalStorage/state.vscdb"
        self.connection = sqlite3.connect(self.path, isolation_level=None, timeout=0)
        self.connection.executescript(
            f"PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF; {TABLES}"
        )

    def put(self, key, value, table="cursorDiskKV"):
        self.connection.execute(f"INSERT INTO {table} VALUES (?, ?)", [key, json.dumps(value)])

    def chat(self, chat_id, *bubbles, **fields):
        """A bubble that is text is the user's."""
        order = []
        for number, bubble in enumerate(bubbles):
            bubble = {"type": 1, "text": bubble} if isinstance(bubble, str) else bubble
            self.put(f"bubbleId:{chat_id}:b{number}", bubble)
            order.append({"bubbleId": f"b{number}", "type": bubble["type"]})
        chat = {"composerId": chat_id, "createdAt": CREATED, "fullConversationHeadersOnly": order}
        self.put(f"composerData:{chat_id}", chat | fields)

    def header(self, chat_id, workspace=None, archived=0, subagent=0, **value):
        self.connection.execute(HEADERS)
        self.connection.execute(
            "REPLACE INTO composerHeaders VALUES (?, ?, ?, ?, ?, ?)",
            [chat_id, workspace, CREATED, archived, subagent, json.dumps(value)],
        )

    def workspace(self, name, folder):
        (storage := self.user / "workspaceStorage" / name).mkdir(parents=True)
        (storage / "workspace.json").write_text(json.dumps({"folder": f"file://{folder}"}))


def prompt(text):
    return {
        "role": "user",
        "content": [{"type": "text", "text": f"<user_query>\n{text}\n</user_query>"}],
    }


def reply(text, *blocks):
    return {"role": "assistant", "content": [{"type": "text", "text": text}, *blocks]}


def write_store(chat_id, folder, messages, *, compacted=(), undone=(), home=None, **meta):
    """A chat of the CLI."""
    digest = hashlib.md5(str(folder).encode(), usedforsecurity=False).hexdigest()
    path = (home or Path.home() / ".cursor") / "chats" / digest / chat_id / "store.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE IF NOT EXISTS blobs (id TEXT PRIMARY KEY, data BLOB)")
        connection.execute("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)")

        def store(data):
            name = hashlib.sha256(data).digest()
            connection.execute("REPLACE INTO blobs VALUES (?, ?)", [name.hex(), data])
            return name

        def listing(messages):
            return b"".join(b"\x0a\x20" + store(json.dumps(each).encode()) for each in messages)

        store(listing(undone))
        # A number in field 10, and the archive in field 13.
        root = b"\x50\x81\x01" + listing(messages) + b"\x6a\x20" + store(listing(compacted))
        meta = {
            "name": "New Agent",
            "createdAt": CREATED,
            "latestRootBlobId": store(root).hex(),
        } | meta
        connection.execute("REPLACE INTO meta VALUES ('0', ?)", [json.dumps(meta).encode().hex()])
    return path


def write_transcript(chat_id, slug, *messages):
    path = (
        Path.home() / ".cursor/projects" / slug / "agent-transcripts" / chat_id / f"{chat_id}.jsonl"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = ({"role": each["role"], "message": {"content": each["content"]}} for each in messages)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
