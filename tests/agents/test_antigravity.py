import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.homes import install_home
from tests.support.library import Shelf
from tests.support.stores import stored
from title_lsp.session import Title

ID, PARENT = "3c1f6d52-7b0e-4a55-9d14-52a0c8e3b7f1", "9e2b41aa-0c37-4f68-8a51-d7f3c0b96e24"
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE steps (idx INTEGER PRIMARY KEY, step_payload BLOB);
    CREATE TABLE parent_references (idx INTEGER PRIMARY KEY, data BLOB);
    CREATE TABLE trajectory_metadata_blob (id TEXT PRIMARY KEY, data BLOB);
"""


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encoded(fields):
    """A protocol buffer, from its values by field number. A list is a repeated field."""
    data = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                data += varint(number << 3) + varint(value)
            else:
                inner = encoded(value) if isinstance(value, dict) else value.encode()
                data += varint(number << 3 | 2) + varint(len(inner)) + inner
    return data


class Conversation:
    """Its database stays open, so that the steps stay in the write-ahead log."""

    def __init__(self, root, project):
        self.id, self.root, self.count = ID, root, 0
        self.path = root / "conversations" / f"{ID}.db"
        self.log = root / "brain" / ID / ".system_generated/logs/transcript.jsonl"
        for path in (self.path, self.log, root / "annotations" / ID):
            path.parent.mkdir(parents=True)
        self.log.write_text('{"step_index":0}\n')
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(SCHEMA)
        self.put("trajectory_metadata_blob", "main", {1: {1: project.as_uri(), 4: "coupons"}})

    def put(self, table, key, fields):
        self.database.execute(f"REPLACE INTO {table} VALUES (?, ?)", (key, encoded(fields)))

    def step(self, fields, source=2, call=None):
        metadata = {1: {1: 1_780_000_000 + self.count}, 3: source, 4: call or {}}
        self.put("steps", self.count, {4: 3, 5: metadata} | fields)
        self.count += 1
        return self

    def talk(self, prompt, reply):
        return self.step({19: {2: prompt}}, source=4).step({20: {1: reply, 3: "INJECTED thought"}})

    def tool(self, name, arguments, fields):
        return self.step(fields, call={1: "call", 2: name, 3: json.dumps(arguments)})

    def annotate(self, text):
        (self.root / "annotations" / f"{ID}.pbtxt").write_text(text, "utf-8")


@pytest.fixture
def session(home, project):
    conversation = Conversation(home / ".gemini/antigravity-cli", project)
    with closing(conversation.database):
        yield conversation.talk("Fix the total", "Done")


def read():
    return stored("antigravity")[ID]


def test_database_gives_the_typed_words_and_the_steps(session, project):
    commit = "\nThe command exited with code 0.\nOutput:\n[main 1a2b3c4] Round once\n"
    session.tool("write_to_file", {"TargetFile": "cart.py"}, {})
    session.tool("replace_file_content", {"TargetFile": "gone.py"}, {4: 7, 31: {2: "No file"}})
    session.tool("run_command", {"CommandLine": "make"}, {28: {6: 2, 21: {1: "No rule"}}})
    session.tool("run_command", {"CommandLine": "git commit -a"}, {140: {2: {1: commit}}})
    session.step({19: {2: "INJECTED by a hook"}}, source=5).step({114: {1: "INJECTED"}}, source=5)
    session.step({154: {1: {2: [{1: "1", 2: "Up"}, {1: "2", 2: "Down"}], 4: "2"}}})
    session.tool("ask_question", {}, {140: {2: {1: "A1: To the cent"}}})
    session.step({19: {7: {4: "Skip the second step"}}}, source=4)

    assert [(entry.role, entry.text, entry.changed) for entry in read().reading.entries[2:]] == [
        ("file", "cart.py", True),
        ("file", "gone.py", False),
        ("error", "No file", False),
        ("command", "make", False),
        ("error", "No rule", False),
        ("command", "git commit -a", False),
        ("commit", "1a2b3c4 Round once", False),
        ("user", "Down", False),
        ("user", "To the cent", False),
        ("user", "Skip the second step", False),
    ]
    assert (read().summary.cwd, read().summary.git_branch) == (str(project), "coupons")


def test_logs_are_read_where_there_is_no_database(home):
    [expected] = install_home(home, "antigravity")
    found = stored("antigravity")[expected["id"]]
    assert found.summary.cwd == expected["cwd"]
    assert found.said == [
        ("user", expected["firstPrompt"]),
        ("assistant", "I will round the sum, and not each line."),
        ("file", "/home/dev/shop/cart.py"),
        ("command", "pytest"),
        ("error", "1 failed"),
        ("user", "Half up"),
        ("user", "Commit the fix"),
        ("command", "git commit -am 'Round once'"),
        ("commit", "1a2b3c4 Round once"),
        ("assistant", "The fix is committed."),
    ]


def test_session_is_one_row_with_or_without_its_log(session, project):
    shutil.copy(session.path, session.path.with_name(f"{ID}.sync-conflict-1.db"))
    assert list(stored("antigravity")) == [ID]
    session.log.unlink()
    assert Shelf(project).row(session)["firstPrompt"] == "Fix the total"


def test_title_is_auto_only_if_the_agent_is_known_to_have_made_it(session):
    session.step({30: {4: "Fixing Cart Total\nThe user wants it fixed."}}, source=5)
    session.annotate('title:"Fixing Cart Total"')
    assert read().summary.title == Title("Fixing Cart Total", "auto")
    session.annotate(r'title: "Zo\303\253 \"结账\""  last_user_view_time:{seconds:1}')
    assert read().summary.title == Title('Zoë "结账"', None)


def test_fork_names_its_parent_and_a_subagent_is_not_listed(session):
    session.put("parent_references", 0, {2: 1, 5: 2, 6: PARENT})
    session.put("parent_references", 1, {2: 3, 5: 2, 6: ID})
    session.talk("Try another way", "Tried")
    assert (read().summary.fork_of, read().summary.fork_start) == (PARENT, 2)
    session.put("trajectory_metadata_blob", "main", {5: PARENT})
    assert stored("antigravity") == {}


async def test_changes_are_seen_live_and_our_title_is_local(session, serve):
    client = await serve()
    await client.row(ID)
    session.talk("And the albatross?", "Fixed too")
    await client.rows(lambda rows: ID in rows, query="albatross")
    session.annotate('title:"Typed there"')
    await client.row(ID, title="Typed there")
    assert (await client.rename(ID, title="Mine"))["held"] is True
    assert read().summary.title.text == "Typed there"


def test_pinned_session_is_put_back_with_the_steps_of_its_write_ahead_log(session, project):
    shelf = Shelf(project)
    shelf.call("mark", session, pinned=True)
    session.talk("And the tax?", "Fixed too")
    shelf.call("resume", session)
    said = read().said
    session.database.close()
    for name in ("brain", "conversations"):
        shutil.rmtree(session.root / name)

    assert shelf.row(session)["kept"] is True
    assert shelf.call("resume", session)["argv"][1:] == ["--conversation", ID]
    assert (read().said, len(said)) == (said, 4)
    with closing(sqlite3.connect(session.path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
