import itertools
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.homes import install_home
from tests.support.stores import everything_stored, stored
from title_lsp.agents.base.foreign_database import read_only
from title_lsp.agents.source import Busy, Gone, Unsafe
from title_lsp.agents.table import open_sources
from title_lsp.session import Title

DATABASE = ".local/share/opencode/opencode.db"
COUPON = "ses_d4ed5373affeGV4dqODUoyOgxU"
COUPON_2 = "ses_d4ecb5869ffeRBwS6gAcNMX7dw"
NAME = Title("Zoo budget", "manual")


class Agent:
    """Writes as a running opencode does, but never waits for a lock."""

    def __init__(self, path):
        self.sql = sqlite3.connect(path, isolation_level=None, timeout=0)
        self.sql.execute("PRAGMA journal_mode = WAL")
        self.clock = itertools.count(1_800_000_000_000, 1000)

    def insert(self, table, **row):
        now = next(self.clock)
        row |= {"time_created": now, "time_updated": now, "data": json.dumps(row["data"])}
        marks = ", ".join("?" * len(row))
        self.sql.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
        )

    def say(self, role, *parts, **data):
        """In 1.x. A string is a text part."""
        message = f"msg_z{next(self.clock)}"
        self.insert("message", id=message, session_id=COUPON, data={"role": role, **data})
        for part in parts:
            self.add_part(message, part)
        return message

    def add_part(self, message, part):
        data = text(part) if isinstance(part, str) else part
        key = f"prt_z{next(self.clock)}"
        self.insert("part", id=key, message_id=message, session_id=COUPON, data=data)
        return key

    def say_2(self, kind, session=COUPON_2, **data):
        key = f"msg_z{(seq := next(self.clock))}"
        self.insert("session_message", id=key, session_id=session, type=kind, seq=seq, data=data)
        return key

    def dump(self):
        return set(self.sql.iterdump())


def text(words, **flags):
    return {"type": "text", "text": words, **flags}


def tool(name, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, **state}}


@pytest.fixture
def start(home):
    running = []

    def start(name="opencode"):
        install_home(home, name)
        running.append(agent := Agent(home / DATABASE))
        return agent, stored("opencode")[COUPON_2 if name == "opencode2" else COUPON]

    yield start
    for agent in running:
        agent.sql.close()


def test_only_typed_words_and_replies_are_dialog(start):
    agent, session = start()
    skill = (
        "INJECTED\n\nBase directory for this skill: /skills/triage\n"
        "Relative paths in this skill (e.g., scripts/) are relative to it.\n\nthe export"
    )
    refusal = "The user rejected permission to use this specific tool call with the following"
    agent.say("user", text("INJECTED", synthetic=True), text("INJECTED", ignored=True))
    agent.say("user", "INJECTED\n<!-- OMO_INTERNAL_INITIATOR -->")
    agent.say("user", "<system-reminder>INJECTED</system-reminder>", '"in quotes"')
    agent.say("user", skill)
    agent.say("user", "You are a code reviewer. INJECTED\nInput: the cart\n\n---\nINJECTED")
    agent.say("user", {"type": "subtask", "command": "audit", "prompt": "Audit the cart"})
    agent.say("assistant", tool("question", metadata={"answers": [["Postgres"], ["No cache"]]}))
    agent.say("assistant", tool("todowrite", "error", error=f"{refusal} feedback: not now"))
    agent.say("assistant", tool("apply_patch", input={"patchText": "*** Add File: a.py\n+x"}))
    agent.say("user", "See the picture")
    agent.say("user", {"type": "compaction", "auto": True, "overflow": True})
    agent.say("assistant", "INJECTED summary", summary=True)
    agent.say("user", "See the picture")
    agent.say("assistant", "Seen.", {"type": "tool", "state": 7}, {"type": "text", "text": 7})
    agent.say("user", "See the picture")
    assert session.read_on().said[4:] == [
        ("user", '"in quotes"'),
        ("user", "/triage the export"),
        ("user", "/review the cart"),
        ("user", "/audit Audit the cart"),
        ("user", "Postgres\nNo cache"),
        ("user", "not now"),
        ("file", "a.py"),
        ("user", "See the picture"),
        ("assistant", "Seen."),
        ("user", "See the picture"),
    ]


def test_reply_is_followed_while_it_streams(start):
    agent, session = start("opencode2")
    message = agent.say_2("assistant", content=[])
    session, watched = session.read_on(), session.source.watches()
    part = {"message_id": message, "session_id": COUPON_2, "ordinal": 0, "type": "text"}
    agent.insert("session_part", **part, data={"text": "Half"})
    assert session.source.watches() != watched
    session = session.read_on()
    assert session.said[4:] == [("assistant", "Half")]
    agent.sql.execute("UPDATE session_part SET data = ?, time_updated = 2", ['{"text":"Whole"}'])
    assert session.read_on().said[4:] == [("assistant", "Whole")]


def test_undone_turns_go_and_a_redo_brings_them_back(start):
    agent, session = start()
    asked = agent.say("user", "Undo me")
    answered = agent.say("assistant", "First half")
    part = agent.add_part(answered, "Second half")
    whole = session = session.read_on()
    for revert, kept in (({"messageID": asked}, 4), ({"messageID": answered, "partID": part}, 6)):
        agent.sql.execute("UPDATE session SET revert = ?", [json.dumps(revert)])
        session = session.read_on()
        assert session.said == whole.said[:kept]
        assert session.summary.updated_at == whole.summary.updated_at
    agent.sql.execute("UPDATE session SET revert = NULL")
    assert session.read_on().said == whole.said


def test_moved_archived_and_deleted_sessions_are_noticed(start):
    agent, session = start()
    agent.sql.execute("UPDATE session SET directory = '/moved', time_archived = 5")
    session = session.read_on()
    assert session.summary.cwd == "/moved"
    assert session.summary.archived
    skipped = [each.summary.skipped for each in everything_stored("opencode")]
    assert [*filter(None, skipped)] == ["a subagent's run"]

    agent.sql.execute("DELETE FROM session WHERE id = ?", [COUPON])
    assert session.source.survey({COUPON: session.reading.stamp}, None).gone == [COUPON]
    with pytest.raises(Gone):
        session.source.titles.write(session.handle, NAME, session.summary.title)


def test_copied_session_is_that_of_the_version_that_used_it_last(start, home):
    agent, session = start("opencode-upgraded")
    (second := home / "bin" / "opencode2").parent.mkdir()
    second.touch(0o755)
    os.environ["PATH"] += os.pathsep + str(second.parent)

    def check(name, table, program):
        before = agent.dump()
        renamed = session.retitle(Title(name, "manual"))
        [old], [new] = before - agent.dump(), agent.dump() - before
        assert new.startswith(f'INSERT INTO "{table}" ')
        assert new == old.replace(session.summary.title.text, name)
        assert session.source.launch(session.handle, "/").argv[0] == program
        return renamed

    session = check("After the copy", "session_v2", "opencode2")
    agent.say("user", "Back in one")
    session = session.read_on()
    assert session.said[4:] == [("user", "Back in one")]
    session = check("Named in one", "session", "opencode")
    agent.say_2("user", COUPON, text="On in two")
    session = session.read_on()
    assert session.said[4:] == [("user", "On in two")]
    check("Named in two", "session_v2", "opencode2")


@pytest.mark.parametrize(
    ("name", "table", "untitled"),
    [
        ("opencode", "session", "New session - 2026-12-26T07:05:00.869Z"),
        ("opencode2", "session_v2", None),
    ],
)
def test_clear_stores_what_opencode_takes_for_no_title(start, name, table, untitled):
    agent, session = start(name)
    session.retitle(None)
    query = f"SELECT title FROM {table} WHERE id = ?"
    assert agent.sql.execute(query, [session.ref]).fetchone() == (untitled,)


@pytest.mark.parametrize("journal", ["WAL", "DELETE", "PERSIST"])
def test_opencode_writes_without_waiting_while_it_is_read(start, journal):
    agent, session = start()
    agent.sql.execute(f"PRAGMA journal_mode = {journal}")
    agent.sql.execute("BEGIN IMMEDIATE")
    agent.say("user", "Not yet committed")
    load = session.source.load

    def load_while_it_commits(connection, session_id):
        whole = load(connection, session_id)
        agent.sql.execute("COMMIT")
        return whole

    session.source.load = load_while_it_commits
    try:
        assert session.source.read_all(COUPON).entries == session.reading.entries
    except Busy:
        assert journal != "WAL"
    del session.source.load
    assert session.read_on().said[4:] == [("user", "Not yet committed")]


def test_title_is_held_while_opencode_has_the_lock(start):
    agent, session = start()
    agent.sql.execute("BEGIN IMMEDIATE")
    with pytest.raises(Unsafe, match="locked"):
        session.retitle(NAME)
    assert "locked" in session.source.titles.write_blocker(session.handle)
    agent.sql.execute("COMMIT")
    assert session.source.titles.write_blocker(session.handle) is None
    session.retitle(NAME)


def test_credentials_are_neither_read_nor_copied(start, home, monkeypatch):
    agent, session = start("opencode-upgraded")
    secret = ("credential", "account", "control_account", "session_share")
    with read_only(session.source.root, session.source.tables) as connection:
        for table in secret:
            with pytest.raises(sqlite3.DatabaseError, match="prohibited"):
                connection.execute(f"SELECT * FROM {table}")

    # A log without its shared memory is the case in which other databases are copied.
    agent.say("user", "Only in the log")
    ignore = shutil.ignore_patterns("*-shm")
    crashed = shutil.copytree((home / DATABASE).parent, home / "crashed", ignore=ignore)
    opened, connect = set(), sqlite3.connect

    def noting(address, **options):
        opened.add(address.partition("?")[0])
        return connect(address, **options)

    monkeypatch.setattr(sqlite3, "connect", noting)
    os.environ["OPENCODE_DB"] = str(crashed / "opencode.db")
    assert stored("opencode")[COUPON].retitle(NAME).said[-1] == ("user", "Only in the log")
    assert opened == {(crashed / "opencode.db").as_uri()}


def test_closed_database_gains_no_file(start, home):
    agent, session = start()
    agent.sql.close()
    session.retitle(NAME)
    assert os.listdir((home / DATABASE).parent) == ["opencode.db"]


@pytest.mark.parametrize("script", ["DROP TABLE session", "ALTER TABLE session DROP title", None])
def test_database_that_cannot_be_read_loses_no_session(home, script):
    install_home(home, "opencode")
    with closing(sqlite3.connect(home / DATABASE)) as connection:
        connection.execute(script) if script else (home / DATABASE).write_bytes(b"junk" * 2048)
    [source] = open_sources(["opencode"], {})
    survey = source.survey({COUPON: "known"}, None)
    assert survey.gone == []
    assert [str(home / DATABASE) in problem for problem in survey.problems] == [True]


def test_other_databases_are_found(home):
    install_home(home, "opencode")
    local = (home / DATABASE).rename((home / DATABASE).with_name("opencode-local.db"))
    session = stored("opencode")[COUPON]
    assert session.source.launch(session.handle, "/").env["OPENCODE_DB"] == str(local)
    local.rename(other := local.with_name("other.db"))
    assert stored("opencode") == {}
    assert COUPON in stored("opencode", other)
    os.environ["OPENCODE_DB"] = "other.db"
    assert COUPON in stored("opencode")


SEARCH = "[search-mode]\nMAXIMIZE SEARCH EFFORT."
ANALYZE = "[analyze-mode]\nANALYSIS MODE.\n---\nMANDATORY delegate_task params: all of them."
ULTRAWORK = "<ultrawork-mode>\nBe thorough.\n\n---\n\nVery.\n</ultrawork-mode>\n\n---\n\n"


@pytest.mark.parametrize(
    ("stored_text", "typed"),
    [
        (f"{SEARCH}\n\n---\n\nFind it\n\n---\n\nin cart.py", "Find it\n\n---\n\nin cart.py"),
        (f"{ULTRAWORK}\n\n{SEARCH}\n\n{ANALYZE}\n\n---\n\nFind it", "Find it"),
        (f"{ULTRAWORK}\n\n---\n\nFind it", "Find it"),
        ("[deep-mode]\nGo deep.\n\n---\n\nFind it", "Find it"),
        ("<system-reminder>Rules</system-reminder>\n\n---\n\nFind it", "Find it"),
        ("\n\n[Directory Context: /AGENTS.md]\nA\n\n---\n\nB\n\n\n---\n\nFind it", "Find it"),
        (SEARCH, None),
        ("[dark-mode]\nThe toggle is stuck", "[dark-mode]\nThe toggle is stuck"),
        ("[SYSTEM DIRECTIVE: OH-MY-OPENCODE - TODO CONTINUATION]\nGo on.", None),
        ("[SYSTEM REMINDER - TODO CONTINUATION]\nGo on.", None),
        ('[BACKGROUND TASK COMPLETED] Task "Scan" finished in 4s.', None),
        ("Saved.\n<!-- OMO_INTERNAL_NOREPLY -->", None),
        ("<pty_exited>\nID: 1\n</pty_exited>", None),
        (
            "<auto-slash-command>\n# /tidy Command\n\nTidy.\n\n---\n\n## User Request\n\nthe cart\n"
            "</auto-slash-command>",
            "/tidy the cart",
        ),
        (
            "<command-instruction>\nLoop.\n</command-instruction>\n\n"
            "<user-task>\nPort it\n</user-task>",
            "Port it",
        ),
        (
            "You are Kilo Code, an expert code reviewer.\n\n## User Input\n\nstaged\n\n---\nRules",
            "/review staged",
        ),
    ],
)
def test_plugins_and_commands_leave_the_typed_words(start, stored_text, typed):
    agent, session = start()
    agent.say("user", stored_text)
    assert session.read_on().said[4:] == ([("user", typed)] if typed else [])


def test_typed_words_in_synthetic_parts_are_kept(start):
    agent, session = start()
    comment = {"opencodeComment": {"comment": "Rename this"}}
    agent.say("user", text("The user made a comment", synthetic=True, metadata=comment))
    for feedback in ("Leave out the cache", "Continue refining the plan. Do not implement yet."):
        agent.say("assistant", tool("plan_exit"))
        agent.say("user", text(feedback, synthetic=True), agent="plan")
    assert session.read_on().said[4:] == [("user", "Rename this"), ("user", "Leave out the cache")]


def test_changed_files_and_commits(start):
    agent, session = start()
    agent.say(
        "assistant",
        tool("read", input={"filePath": "read.py"}),
        tool("edit", input={"filePath": "a.py"}),
        tool("write", "error", input={"filePath": "failed.py"}),
        tool("write", "running", input={"filePath": "waiting.py"}),
        tool("apply_patch", input={"patchText": "*** Add File: b.py\n+x"}),
        tool("bash", input={"command": "git commit -m Fix"}, output="[main 1a2b3c4] Fix"),
    )
    session = session.read_on()
    assert [entry.text for entry in session.reading.entries if entry.changed] == ["a.py", "b.py"]
    assert session.said[-1] == ("commit", "1a2b3c4 Fix")


@pytest.mark.parametrize(
    "title",
    [
        "New session - 2026-12-26T07:05:00.869Z (fork #1)",
        "ACP Session 5d1c0a52-7a0e-4d0c-9b53-0e2f6f1f3a11",
    ],
)
def test_placeholder_is_not_a_title(start, title):
    agent, session = start()
    agent.sql.execute("UPDATE session SET title = ?", [title])
    assert session.read_on().summary.title is None


def test_fork_is_traced_by_the_times_of_its_copied_messages(start):
    agent, _ = start()
    agent.sql.executescript(f"""
        CREATE TEMP TABLE s AS SELECT * FROM session WHERE id = '{COUPON}';
        CREATE TEMP TABLE m AS SELECT * FROM message WHERE session_id = '{COUPON}';
        UPDATE s SET id = 'ses_parent';
        UPDATE m SET id = id || 'p', session_id = 'ses_parent';
        INSERT INTO session SELECT * FROM s;
        INSERT INTO message SELECT * FROM m;
        UPDATE session SET time_created = {next(agent.clock)} WHERE id = '{COUPON}';
    """)
    agent.say("user", "Try it another way")
    summaries = [session.summary for session in stored("opencode").values()]
    forks = [(each.session_id, each.fork_of, each.fork_start) for each in summaries if each.fork_of]
    assert forks == [(COUPON, "ses_parent", 4)]


def test_session_in_two_databases_is_listed_once_from_the_fuller(start, home, cli):
    agent, _ = start()
    shutil.copy(home / DATABASE, (home / DATABASE).with_name("opencode-stable.db"))
    agent.say("user", "Count the yaks")
    rows = json.loads(cli("list", "--all", "--json").stdout)["sessions"]
    assert [row["turns"] for row in rows if row["sessionId"] == COUPON] == [3]
    assert cli("rename", COUPON, NAME.text).returncode == 0
    query = "SELECT title FROM session WHERE id = ?"
    assert agent.sql.execute(query, [COUPON]).fetchone() == (NAME.text,)


def test_sessions_in_json_files_are_listed_unless_the_database_has_them(home):
    def save(name, **record):
        path = (home / DATABASE).with_name("storage") / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record))

    for key, more in (("ses_old", {}), (COUPON, {}), ("ses_child", {"parentID": "ses_old"})):
        save(f"session/global/{key}", directory="/shop", title="Yaks", **more)
        for message, role in (("msg_1", "user"), ("msg_2", "assistant")):
            save(f"message/{key}/{message}", role=role, time={"created": 1_700_000_000_000})
    save("part/msg_1/prt_1", **text("Count the yaks"))
    save("part/msg_2/prt_1", **text("Seven."))
    sessions = stored("opencode")
    old = sessions["ses_old"]
    assert sessions.keys() == {"ses_old", COUPON}
    assert old.said == [("user", "Count the yaks"), ("assistant", "Seven.")]
    assert (old.summary.cwd, old.summary.title) == ("/shop", ("Yaks", None))
    assert old.source.launch(old.handle, "/shop").argv == ["opencode", "--session", "ses_old"]

    install_home(home, "opencode")
    assert sessions[COUPON].read_on().summary.skipped == "a copy of another file"
    assert old.read_on().said == old.said
    assert old.source.launch(old.handle, "/shop") is None
