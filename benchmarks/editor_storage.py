"""Processor time that VS Code chat, Cline and Cursor cost with large stores in a scratch home.

python benchmarks/editor_storage.py
"""

import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from title_lsp.agents.source import Polled, Source
from title_lsp.agents.table import open_sources

WORKSPACES, CHATS, BUBBLES, SECONDS = 300, 1200, 40, 90
DATABASE = ".config/Cursor/User/globalStorage/state.vscdb"
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE composerHeaders (composerId TEXT PRIMARY KEY, value TEXT);
"""

Known = dict[Source, dict[str, str]]


def put(editor: sqlite3.Connection, key: str, value: object, table: str = "cursorDiskKV") -> None:
    editor.execute(f"INSERT INTO {table} VALUES (?, ?)", [key, json.dumps(value)])


def fill(home: Path) -> sqlite3.Connection:
    for number in range(WORKSPACES):
        folder = home / f".config/Code/User/workspaceStorage/{number:032x}/chatSessions"
        folder.mkdir(parents=True)
        for name in "abc":
            (folder / f"{name}.jsonl").write_text('{"kind":0,"v":{}}\n')
    for number in range(WORKSPACES // 6):
        (home / f".cursor/projects/p{number}/agent-transcripts/chat").mkdir(parents=True)
    (home / ".cline/data/sessions").mkdir(parents=True)
    (home / DATABASE).parent.mkdir(parents=True)
    editor = sqlite3.connect(home / DATABASE, isolation_level=None)
    editor.executescript(f"{SCHEMA} BEGIN;")
    order = [{"bubbleId": str(bubble)} for bubble in range(BUBBLES)]
    for chat in range(CHATS):
        for bubble in range(BUBBLES):
            put(editor, f"bubbleId:{chat}:{bubble}", {"type": 1, "text": "Hi", "more": "x" * 8000})
        put(
            editor,
            f"composerData:{chat}",
            {"fullConversationHeadersOnly": order, "more": "x" * 36000},
        )
        put(editor, str(chat), {"subtitle": "x" * 500}, "composerHeaders")
    editor.execute("COMMIT")
    return editor


def share_of_a_core(known: Known, each_second: Callable[[], object]) -> str:
    """Does what the indexer does every second: asks for the watches, and surveys if need be."""
    spent = 0.0
    stamps: dict[Source, object] = {}
    for second in range(-2, SECONDS):
        each_second()
        time.sleep(1)
        started = time.thread_time()
        for source in known:
            watches = source.watches()
            for folder in (watch for watch in watches if isinstance(watch, Path)):
                with suppress(OSError):
                    os.stat(folder)
            now = [watch for watch in watches if isinstance(watch, Polled)]
            if stamps.setdefault(source, now) != now:
                stamps[source] = now
                source.survey(known[source], None)
        spent += (time.thread_time() - started) * (second >= 0)
    return f"{spent / SECONDS:.3%}"


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ["HOME"] = home
        editor = fill(Path(home))
        print(f"Cursor's database: {Path(home, DATABASE).stat().st_size >> 20} MiB")
        known: Known = {}
        for source in open_sources(["vscode", "cline", "cursor"], {}):
            stale = source.survey({}, None).stale
            started = time.thread_time()
            known[source] = {ref: source.read(ref, None).stamp or "" for ref, _ in stale}
            read = time.thread_time()
            source.survey(known[source], None)
            if stale:
                print(
                    f"{source.name}: {len(stale)} sessions read in {read - started:.1f} s, "
                    f"surveyed in {(time.thread_time() - read) * 1000:.0f} ms"
                )
        print("Idle:", share_of_a_core(known, lambda: None))
        written = share_of_a_core(known, lambda: put(editor, "tick", time.time()))
        print("While Cursor writes every second:", written)


if __name__ == "__main__":
    main()
