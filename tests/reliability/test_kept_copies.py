"""Whatever happens to the agent's files, or to ours, a kept copy loses no entry."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

from tests.support.claude import ClaudeSession
from tests.support.client import eventually
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.homes import install_home
from tests.support.library import Shelf, failure_of
from tests.support.qwen import QwenSession, resumed
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.session import Key

AGENTS = [QwenSession, ClaudeSession, GeminiSession, CodexSession]
RESTORABLE_AGENTS = ["antigravity", "cline", "copilot", "grok", "kimi", "pi"]
OTHER_AGENTS = [*RESTORABLE_AGENTS, "cursor", "kilo", "opencode", "vscode"]
TURNS = 8
DIALOG = [text for n in range(TURNS) for text in (f"Question {n}", f"Answer {n}")]
LATER = ["Later", "Still here"]


@pytest.fixture
def shelf(project):
    return Shelf(project)


def texts(shelf, session):
    return [entry["text"] for entry in shelf.call("read_whole", session, steps=False)]


def pinned(shelf, start=QwenSession):
    """A pinned session, with `older` as its file after two turns and `older_leaf` as its end."""
    session = start(shelf.folders[0])
    for n in range(TURNS):
        if n == 2:
            session.older, session.older_leaf = session.path.read_bytes(), vars(session).get("leaf")
        session.talk(f"Question {n}", f"Answer {n}")
    shelf.call("mark", session, pinned=True)
    return session


def copy_folder(session):
    [folder] = Path(os.environ["TITLE_LSP_HOME"]).glob(f"kept/*/id-{session.id}")
    return folder


def overwritten(data, start):
    return data[:start] + b"\xfe" * 40 + data[start + 40 :]


DAMAGE = {
    "empty": lambda data: b"",
    "zeros": lambda data: bytes(len(data)),
    "cut": lambda data: data[: len(data) // 2],
    "zero tail": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "no start": lambda data: data[len(data) // 2 :],
    "garbage": lambda data: overwritten(data, data.rfind(b"Question 4") - 20),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("start", AGENTS)
def test_damaged_transcript_is_read_searched_and_resumed_from_the_copy(shelf, start, damage):
    session = pinned(shelf, start)
    good = session.path.read_bytes()
    session.path.write_bytes(DAMAGE[damage](good))

    assert texts(shelf, session) == DIALOG
    row = shelf.rows(query="Question 4")[session.id]
    assert (row["kept"], "resume" in row["can"]) == (True, True)
    assert "stays" in shelf.call("mark", session, pinned=False)["note"]
    assert session.id in shelf.call("resume", session)["argv"]
    assert session.path.read_bytes().startswith(good)
    assert "kept" not in shelf.row(session)
    assert shelf.problems == []


@pytest.mark.parametrize("start", AGENTS)
def test_turns_appended_after_a_deletion_join_the_kept_ones(shelf, start):
    session = pinned(shelf, start)
    for number in range(2):
        session.path.unlink()
        session.talk(f"Later {number}", f"Here {number}")
        shelf.open()
    shelf.call("resume", session)
    assert texts(shelf, session) == [*DIALOG, "Later 0", "Here 0", "Later 1", "Here 1"]
    assert "kept" not in shelf.row(session)


@pytest.mark.parametrize("start", AGENTS)
def test_resume_puts_back_the_turns_of_more_versions_than_are_kept(shelf, start):
    session, said = pinned(shelf, start), list(DIALOG)
    for number in range(5):
        session.path.unlink()
        said += [f"Later {number}", f"Here {number}"]
        session.talk(*said[-2:])
        shelf.open()
    shelf.call("resume", session)
    assert (texts(shelf, session), "kept" in shelf.row(session)) == (said, False)


@pytest.mark.parametrize("damage", [lambda data: bytes(len(data)), lambda data: data[:-700] + b"x"])
@pytest.mark.parametrize("start", AGENTS)
def test_turn_that_is_appended_to_a_broken_line(shelf, start, damage):
    session = pinned(shelf, start)
    session.path.write_bytes(damage(session.path.read_bytes()))
    for turns in (1, 2):
        session.talk(*LATER)
        assert texts(shelf, session) == DIALOG + LATER * turns
    shelf.call("resume", session)
    assert (texts(shelf, session), "kept" in shelf.row(session)) == (DIALOG + LATER * 2, False)


@pytest.mark.parametrize("start", AGENTS)
def test_older_version_from_a_sync_after_a_rename(shelf, start):
    session = pinned(shelf, start)
    shelf.rename(session, "Mine")
    shelf.open()
    session.path.write_bytes(session.older)
    assert (texts(shelf, session), shelf.title(session)[0]) == (DIALOG, "Mine")
    shelf.call("resume", session)
    assert (texts(shelf, session), shelf.title(session)[0]) == (DIALOG, "Mine")
    assert "kept" not in shelf.row(session)
    if start is QwenSession:
        assert sum("message" in record for record in resumed(session.path)) == len(DIALOG)


@pytest.mark.parametrize("start", AGENTS)
def test_agent_that_went_on_from_an_older_version_loses_neither_branch(shelf, start):
    session = pinned(shelf, start)
    session.path.write_bytes(session.older)
    session.leaf = session.older_leaf
    session.talk(*LATER)
    assert texts(shelf, session) == DIALOG + LATER
    shelf.call("resume", session)
    assert texts(shelf, session) == DIALOG + LATER
    assert all(text.encode() in session.path.read_bytes() for text in DIALOG + LATER)
    if start is QwenSession:
        assert sum("message" in record for record in resumed(session.path)) == len(DIALOG)


@pytest.mark.parametrize("start", AGENTS)
def test_garbage_inside_a_message_is_not_taken_for_an_edit(shelf, start):
    session = pinned(shelf, start)
    good = session.path.read_bytes()
    session.path.write_bytes(good.replace(b"Question 4", b"Que\xfe\xfe\xfe\xfen 4"))
    assert texts(shelf, session) == DIALOG
    shelf.call("resume", session)
    assert session.path.read_bytes().startswith(good)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("start", AGENTS)
def test_no_series_of_damage_and_turns_loses_a_message(shelf, start, seed):
    chance, session, said, steps = random.Random(seed), pinned(shelf, start), list(DIALOG), []
    for number in range(8):
        data = session.path.read_bytes()
        cut = chance.randrange(len(data) + 1)
        changes = {
            "empty": b"",
            "cut": data[:cut],
            "zero tail": data[:cut].ljust(len(data), b"\0"),
            "garbage": overwritten(data, cut),
            "older": session.older,
        }
        steps.append(step := chance.choice([*changes, "talk", "talk", "resume"]))
        if step == "resume":
            shelf.call("resume", session)
            assert [t for t in said if t.encode() not in session.path.read_bytes()] == [], steps
        elif step == "talk":
            if not data.endswith(b"\n"):
                session.path.write_bytes(data + b"\n" if data else data)
            said += [f"Later {number}", f"Here {number}"]
            session.talk(*said[-2:])
        else:
            session.path.write_bytes(changes[step])
        shown = texts(shelf, session)
        assert [text for text in said if text not in shown] == [], steps


def test_transcript_that_comes_back_as_one_title_record_then_unpin(shelf):
    session = pinned(shelf, ClaudeSession)
    session.path.unlink()
    session.title("Only a title")
    shelf.call("mark", session, pinned=False)
    assert texts(shelf, session) == DIALOG


def test_garbage_over_a_record_with_no_entry_is_damage_too(shelf, project):
    session = QwenSession(project).user().tool_output(500).assistant()
    shelf.call("mark", session, pinned=True)
    good = session.path.read_bytes()
    session.path.write_bytes(overwritten(good, good.index(b"functionResponse") - 20))
    shelf.call("resume", session)
    assert session.path.read_bytes() == good


def test_file_that_comes_back_whole_is_used_again_and_unpin_then_deletes_the_copy(shelf):
    session = pinned(shelf)
    good, folder = session.path.read_bytes(), copy_folder(session)
    session.path.write_bytes(session.older)
    assert shelf.row(session)["kept"] is True
    session.path.write_bytes(good)
    assert "note" not in shelf.call("mark", session, pinned=False)
    assert ("kept" in shelf.row(session), folder.exists()) == (False, False)


@pytest.mark.parametrize("start", [QwenSession, ClaudeSession])
def test_rewind_in_the_agent_is_not_damage(shelf, start):
    session = pinned(shelf, start)
    session.leaf = session.older_leaf
    session.talk(*LATER)
    assert ("kept" in shelf.row(session), texts(shelf, session)) == (False, DIALOG[:4] + LATER)
    session.path.unlink()
    assert texts(shelf, session) == DIALOG[:4] + LATER


def test_rewind_of_a_rewritten_file_is_not_damage_but_its_entries_stay(shelf):
    session = pinned(shelf, GeminiSession).save_as_document()
    shelf.open()
    del session.messages[4:]
    write_document(session, *LATER)
    assert ("kept" in shelf.row(session), texts(shelf, session)) == (False, DIALOG[:4] + LATER)
    session.path.unlink()
    assert texts(shelf, session) == DIALOG + LATER


def write_document(session, prompt, reply, window=0):
    """Add a turn as an agent does that rewrites one JSON document."""
    document = json.loads(session.path.read_bytes())
    session.talk(prompt, reply)
    newest = {
        "messages": session.messages[-window:],
        "lastUpdated": session.messages[-1]["timestamp"],
    }
    session.path.write_text(json.dumps(document | newest, indent=2))


@pytest.mark.parametrize("window", [0, 8])
def test_file_that_is_rewritten_on_every_turn_takes_bounded_space(shelf, window):
    session = pinned(shelf, GeminiSession).save_as_document()
    said = [os.urandom(2000).hex() for _ in range(24)]
    for text in said:
        write_document(session, text, "Noted", window)
        shelf.open()
    size = sum(path.stat().st_size for path in copy_folder(session).iterdir())
    assert size < 1.5 * len("".join(said))
    session.path.unlink()
    assert texts(shelf, session)[::2] == DIALOG[::2] + said


def test_text_that_is_redacted_in_a_pinned_session_leaves_the_copy(shelf):
    session = pinned(shelf)
    session.path.write_bytes(session.path.read_bytes().replace(b"Question 4", b"[removed]"))
    shelf.open()
    session.path.unlink()
    shelf.call("resume", session)
    assert ("[removed]" in texts(shelf, session), "Question 4" in texts(shelf, session)) == (1, 0)


@pytest.mark.parametrize("loss", ["deleted", "emptied", "cut", "zeros"])
def test_side_files_that_shrink_or_go_are_kept_and_the_copy_goes_on(shelf, project, loss):
    session = ClaudeSession(project).talk().sidecar("Typed name")
    folder = session.path.with_suffix("")
    for name, data in (
        ("tool-results/1.txt", "output"),
        ("subagents/a.jsonl", '{"a":1}\n{"b":2}\n'),
    ):
        (folder / name).parent.mkdir()
        (folder / name).write_text(data)
    files = {path: path.read_bytes() for path in folder.rglob("*.*")}
    shelf.call("mark", session, pinned=True)
    for path, data in files.items():
        path.write_bytes({"cut": data[:3], "zeros": bytes(len(data))}.get(loss, b""))
    if loss == "deleted":
        shutil.rmtree(folder)
    for _ in range(2):
        session.talk(*LATER)
        shelf.open()
    assert "stays" in shelf.call("mark", session, pinned=False)["note"]
    session.path.unlink()

    assert (shelf.title(session)[0], texts(shelf, session)[2:]) == ("Typed name", LATER * 2)
    shelf.call("resume", session)
    assert {path: path.read_bytes() for path in files} == files


def test_moved_transcript_is_put_back_at_its_new_place(shelf):
    session = pinned(shelf, ClaudeSession).sidecar("Typed name")
    shelf.open()
    moved = session.path.parent.rename(session.path.parent.with_name("-renamed"))
    session.path = moved / session.path.name
    session.talk(*LATER)
    assert "kept" not in shelf.row(session)
    shutil.rmtree(moved)
    shelf.call("resume", session)
    assert (shelf.row(session)["path"], shelf.title(session)[0]) == (
        str(session.path),
        "Typed name",
    )
    assert texts(shelf, session) == DIALOG + LATER


@pytest.mark.parametrize("start", AGENTS)
def test_data_folder_restored_under_another_home(shelf, home, start):
    session = pinned(shelf, start)
    other = home.with_name("other-home")
    shutil.copytree(home / "title-lsp", other / "title-lsp")
    with mock.patch.dict(os.environ, HOME=str(other), TITLE_LSP_HOME=str(other / "title-lsp")):
        assert texts(shelf, session) == DIALOG
        shelf.call("resume", session)
        assert shelf.row(session)["path"] == str(other / session.path.relative_to(home))


@pytest.mark.parametrize("pattern", ["*.zst", "manifest.json", "manifest.*"])
def test_damaged_copy_is_made_again_while_the_agent_has_the_session(shelf, pattern):
    session = pinned(shelf)
    good = session.path.read_bytes()
    shelf.open()
    for path in copy_folder(session).glob(pattern):
        path.write_bytes(overwritten(path.read_bytes(), 30))
    shelf.open()
    session.path.unlink()
    assert texts(shelf, session) == DIALOG
    shelf.call("resume", session)
    assert session.path.read_bytes() == good


@pytest.mark.parametrize("part", ["manifest", "entries", "transcript"])
def test_only_copy_with_one_damaged_part_can_still_be_read(shelf, part):
    session = pinned(shelf)
    session.path.unlink()
    folder = copy_folder(session)
    manifest = json.loads((folder / "manifest.json").read_text())
    blobs = {"entries": manifest["entries"], "transcript": manifest["files"][str(session.path)][0]}
    (folder / blobs.get(part, ["manifest.json"])[0]).write_bytes(b"junk")
    assert texts(shelf, session) == DIALOG
    if part == "transcript":
        assert "damaged" in str(failure_of(shelf.call, "resume", session))
        assert not session.path.exists()
    else:
        shelf.call("resume", session)
        assert "kept" not in shelf.row(session)


def test_copy_in_a_newer_format_is_reported_and_left_alone(shelf):
    session = pinned(shelf)
    folder = copy_folder(session)
    (folder / "manifest.json").write_text('{"format": 99}')
    before = {path: path.read_bytes() for path in folder.iterdir()}
    session.talk(*LATER)
    shelf.call("mark", session, pinned=False)
    assert "a newer title-lsp" in shelf.problems[0]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_with_keep_none_a_copy_is_not_updated_but_is_used(shelf, project):
    session = pinned(shelf)
    session.talk(*LATER)
    shelf = Shelf(project, keep="none")
    assert "kept" not in shelf.row(session)
    session.path.write_bytes(session.older)
    assert texts(shelf, session) == DIALOG
    assert "none" in shelf.call("mark", QwenSession(project).talk(), pinned=True)["note"]


@pytest.mark.parametrize(("keep", "left"), [("pinned", 1), ("none", 0)])
def test_copy_is_kept_before_a_resume_in_gemini(project, keep, left):
    shelf, sessions = Shelf(project, keep=keep), [GeminiSession(project), QwenSession(project)]
    for session in sessions:
        shelf.call("resume", session.talk())
        session.path.unlink()
    assert list(shelf.rows()) == [sessions[0].id][:left]


KILLED_AT_FSYNC = """
import os, sys
left = int(sys.argv.pop(1))
def fsync(descriptor):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
os.fsync = fsync
from title_lsp.app.library import Library
library = Library()
library.scan(print)
library.resume(library.find(sys.argv[1]))
"""


@pytest.mark.parametrize("same_disk", [True, False])
def test_kill_at_any_write_of_a_copy_or_a_restore(shelf, home, same_disk):
    with tempfile.TemporaryDirectory(dir=home if same_disk else "/dev/shm") as data:
        os.environ["TITLE_LSP_HOME"] = data
        session = pinned(shelf, ClaudeSession)
        session.path.unlink()
        session.talk(*LATER)
        shutil.copytree(data, home / "before")
        present = session.path.read_bytes()
        for writes in range(30):
            shutil.rmtree(data)
            shutil.copytree(home / "before", data)
            session.path.write_bytes(present)
            command = [sys.executable, "-c", KILLED_AT_FSYNC, str(writes), session.id]
            code = subprocess.run(command).returncode
            if not same_disk:
                shelf.open()
            assert list(session.path.parent.iterdir()) == [session.path]
            assert texts(shelf, session) == DIALOG + LATER
            if code != 9:
                break
        assert (code, writes > 5) == (0, True)


def keep_everything(home, name, project=None):
    """A shelf with a copy of each session of this fixture, their rows, and their dialogs."""
    install_home(home, name)
    if project and name == "kimi":  # It resumes a session only in its own folder.
        for path in home.glob(".kimi-code/**/*.json*"):
            folder = json.dumps(str(project))[1:-1].encode()
            path.write_bytes(path.read_bytes().replace(b"/home/dev/shop", folder))
    shelf = Shelf(keep="all")
    rows = shelf.open().list_sessions(EVERYTHING)["sessions"]
    return shelf, rows, dialogs(shelf, rows)


def dialogs(shelf, rows):
    library = shelf.open()
    sessions = (library.find(row["sessionId"]) for row in rows)
    return [[each["text"] for each in library.read_whole(s, steps=False)] for s in sessions]


@pytest.mark.parametrize("damage", ["empty", "zeros", "cut"])
@pytest.mark.parametrize("name", OTHER_AGENTS)
def test_every_other_agent(home, project, name, damage):
    shelf, rows, before = keep_everything(home, name, project)
    for path in {Path(row["path"]) for row in rows}:
        path.write_bytes(DAMAGE[damage](path.read_bytes()))

    assert dialogs(shelf, rows) == before
    shutil.rmtree(home / "title-lsp/cache")
    assert dialogs(shelf, rows) == before
    restored = 0
    for session in (mock.Mock(id=row["sessionId"]) for row in rows):
        row = shelf.call("mark", session, pinned=True)
        if "kept" in row and "not put back" not in row.get("note", ""):
            assert "resume" in row["can"]
        elif "kept" in row and "resume" in row["can"]:  # Cursor has some chats in two stores.
            assert shelf.open().repository.original(Key(name, session.id))
        if "note" not in row:
            shelf.call("resume", session, str(project))
            assert "kept" not in shelf.row(session)
            restored += 1
    assert dialogs(shelf, rows) == before
    assert bool(restored) == (name in RESTORABLE_AGENTS)


@pytest.mark.parametrize("name", OTHER_AGENTS)
def test_other_agents_copies_under_another_home(home, project, name):
    shelf, rows, before = keep_everything(home, name, project)
    other = home.with_name("other-home")
    shutil.copytree(home / "title-lsp", other / "title-lsp")
    with mock.patch.dict(os.environ, HOME=str(other), TITLE_LSP_HOME=str(other / "title-lsp")):
        assert dialogs(shelf, rows) == before
        for session in (mock.Mock(id=row["sessionId"]) for row in rows):
            if "resume" in shelf.row(session)["can"]:
                shelf.call("resume", session, str(project))
                assert "kept" not in shelf.row(session)
        assert dialogs(shelf, rows) == before


# Antigravity's fixture would lose a rewind too, so that its undone turn would show again.
@pytest.mark.parametrize("name", [name for name in OTHER_AGENTS if name != "antigravity"])
def test_other_agents_stores_that_lose_their_last_records(home, name):
    """As after a sync from a machine that was behind."""
    shelf, rows, before = keep_everything(home, name)
    for path in {Path(row["path"]) for row in rows}:
        if (data := path.read_bytes()).startswith(b"SQLite"):
            with closing(sqlite3.connect(path)) as connection, connection:
                tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
                for (table,) in connection.execute(tables).fetchall():
                    if table in ("part", "message", "session_message", "blobs", "cursorDiskKV"):
                        connection.execute(f"DELETE FROM {table} WHERE rowid % 3 = 0")
                    if table in ("session", "session_v2", "message", "session_message"):
                        connection.execute(f"UPDATE {table} SET time_updated = time_created")
        elif path.suffix == ".json":
            document = json.loads(data)
            for each in document.values() if isinstance(document, dict) else [document]:
                if isinstance(each, list):
                    del each[len(each) // 2 + 1 :]
            path.write_text(json.dumps(document))
        else:
            path.write_bytes(data[: data.find(b"\n", len(data) // 2) + 1])
    assert dialogs(shelf, rows) == before
    if name == "opencode":  # It cannot be given a copy, but can resume what it has.
        kept = [row for row in shelf.rows().values() if "kept" in row]
        assert {"resume" in row["can"] for row in kept} == {True}


@pytest.mark.parametrize("name", ["cline", "copilot"])
def test_other_agents_side_files_go_before_the_transcript(home, project, name):
    install_home(home, name)
    shelf = Shelf()
    rows = shelf.open().list_sessions(EVERYTHING)["sessions"]
    row = next(row for row in rows if "resume" in row["can"] and "title" in row)
    session, transcript = mock.Mock(id=row["sessionId"]), Path(row["path"])
    (transcript.parent / "plan.md").write_text("First this, then that")
    shelf.call("mark", session, pinned=True)
    before = texts(shelf, session)
    files = {path: path.read_bytes() for path in transcript.parent.glob("*.*")}
    for path in sorted(files, key=transcript.__eq__):
        path.unlink()
        assert texts(shelf, session) == before
    assert shelf.title(session)[0] == row["title"]
    shelf.call("resume", session, str(project))
    assert ("kept" in shelf.row(session), shelf.title(session)[0]) == (False, row["title"])
    assert name != "copilot" or all(p.read_bytes() == data for p, data in files.items())


def test_gemini_session_outlives_the_clean_up_that_its_empty_sibling_causes(shelf, project):
    session = GeminiSession(project).talk(*LATER)
    shelf.call("resume", session)
    sibling = session.path.with_name(f"session-2030-01-01T00-00-{session.id[:8]}.jsonl")
    sibling.write_bytes(session.path.read_bytes().splitlines(keepends=True)[0])
    session.talk(*LATER)
    for path in (session.path, sibling):
        assert texts(shelf, session) == LATER * 2
        path.unlink()
    shelf.call("resume", session)
    assert ("kept" in shelf.row(session), texts(shelf, session)) == (False, LATER * 2)


def test_locked_database_is_not_damage(home):
    install_home(home, "opencode")
    shelf = Shelf(keep="all")
    [path] = {row["path"] for row in shelf.rows().values()}
    holding = f"import sqlite3; run = sqlite3.connect({path!r}, isolation_level=None).execute; "
    holding += "run('PRAGMA locking_mode = EXCLUSIVE'); run('PRAGMA user_version = 7'); "
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    Path(f"{path}-shm").write_bytes(b"")
    command = [sys.executable, "-c", f"{holding}print(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        rows = shelf.rows()
        holder.communicate(b"\n")
    assert "locked" in shelf.problems[0]
    assert [row for row in rows.values() if "kept" in row] == []


def test_damaged_database_of_names_does_not_stop_a_resume(shelf):
    session = pinned(shelf, CodexSession)
    session.path.unlink()
    (session.base / "state_5.sqlite").write_bytes(b"junk" * 999)
    shelf.call("resume", session)
    assert texts(shelf, session) == DIALOG


@pytest.mark.parametrize("start", [QwenSession, GeminiSession])
async def test_server_switches_to_the_copy_and_back(serve, shelf, start):
    session = pinned(shelf, start)
    good, folder = session.path.read_bytes(), copy_folder(session)
    session.talk(*LATER)
    client = await serve()
    await eventually(lambda: json.loads((folder / "manifest.json").read_text())["length"] == 18)
    session.path.write_bytes(b"")
    await client.row(session.id, kept=True)
    await client.request("session/resume", sessionId=session.id)
    await client.rows(lambda rows: session.id in rows and "kept" not in rows[session.id])
    assert session.path.read_bytes().startswith(good)


@pytest.mark.parametrize("loss", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_list_has_the_session_between_a_scan_and_the_update_of_copies(shelf, loss):
    session = pinned(shelf, ClaudeSession)
    library = shelf.open()
    loss(session.path)
    shelf.scanner.scan()
    [row] = library.list_sessions(EVERYTHING)["sessions"]
    assert (row["kept"], row["turns"]) == (True, TURNS)


def test_deleted_session_is_read_before_a_scan_notices(shelf):
    session = pinned(shelf, ClaudeSession)
    library, good = shelf.open(), session.path.read_bytes()
    session.path.unlink()
    assert [entry.text for entry in library.entries(library.find(session.id))] == DIALOG
    session.path.write_bytes(good)
    assert "kept" not in shelf.row(session)
