"""Our folders when they are read-only or on a network, and macOS's missing events."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.library import Shelf
from tests.support.limits import unprivileged
from tests.support.qwen import QwenSession
from title_lsp.system import folders


@pytest.fixture
def own(home):
    yield home / "title-lsp"
    subprocess.run(["chmod", "-R", "u+w", home])


@pytest.fixture
def sandboxed(project, home):
    """Runs a command that can write nowhere under the home folder."""

    def run(*arguments, **variables):
        subprocess.run(["chmod", "-R", "a-w", home], check=True)
        command = unprivileged("title-lsp", *arguments)
        done = subprocess.run(
            command, cwd=project, env=os.environ | variables, capture_output=True, text=True
        )
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
        return done

    return run


@pytest.mark.parametrize("state", ["missing", "closed", "open", "damaged index"])
def test_reading_commands_are_up_to_date_in_read_only_folders(own, project, cli, sandboxed, state):
    old, deleted, kept = (QwenSession(project).talk(f"Feed the {a}") for a in ("yak", "emu", "gnu"))
    expected = {old.id: None}
    if state != "missing":
        old.register()
        cli("rename", old.id, "Held name"), cli("pin", kept.id)
        expected = {old.id: "Held name", kept.id: None}
        shutil.rmtree(old.base / "sessions")
    library = Shelf(writeBack=False).open() if state == "open" else None
    if state == "damaged index":
        next(own.glob("cache/*.db")).write_bytes(b"junk" * 999)
    deleted.path.unlink(), kept.path.unlink()
    old.talk("And the zebra")
    new = QwenSession(project).talk("A new zebra")

    listed, found = sandboxed("list", "--json"), sandboxed("find", "--json", "zebra")
    shown = sandboxed("show", old.id)
    assert [done.stderr for done in (listed, found, shown)] == ["", "", ""]
    rows = json.loads(listed.stdout)["sessions"]
    assert {row["sessionId"]: row.get("title") for row in rows} == expected | {new.id: None}
    assert {row["sessionId"] for row in json.loads(found.stdout)["sessions"]} == {old.id, new.id}
    assert "And the zebra" in shown.stdout
    for command in ("recap", "export", "history", "search", "current"):
        words = {"recap": ["--since", "2000-01-01"], "search": ["zebra"], "current": []}
        done = sandboxed(command, *words.get(command, [old.id]), QWEN_CODE_SESSION_ID=old.id)
        assert done.returncode == 0, done.stderr
    for command in (("rename", new.id, "Lost"), ("pin", new.id)):
        assert sandboxed(*command).returncode == 1
    del library


def test_folder_that_cannot_be_made(project, cli, home):
    session = QwenSession(project).talk()
    (home / "file").write_text("")
    done = cli("list", env={"TITLE_LSP_HOME": str(home / "file/below")})
    assert (session.id in done.stdout, done.returncode) == (True, 0)


def journal_modes(own):
    modes = []
    for path in (own / "ledger.db", *own.glob("cache/*.db")):
        with closing(sqlite3.connect(path)) as connection:
            modes += connection.execute("PRAGMA journal_mode").fetchone()
    return modes


@pytest.mark.parametrize("kind", ["nfs4", "cifs", "smbfs", "fuse.sshfs", "lustre", "rw,remote"])
def test_neither_database_uses_wal_on_a_network(own, home, project, cli, monkeypatch, kind):
    session = QwenSession(project).talk()
    cli("rename", session.id, "Mine")
    assert journal_modes(own) == ["delete", "wal"]
    with closing(sqlite3.connect(own / "ledger.db")) as released:
        released.execute("PRAGMA journal_mode = WAL")

    mounts = [("/", "ext4"), (str(home), "autofs"), (str(home), kind), (f"{own}-2", "ext4")]
    monkeypatch.setattr(folders, "_mounts", lambda: mounts)
    assert Shelf().title(session)[0] == "Mine"
    assert journal_modes(own) == ["delete", "delete"]
    shutil.rmtree(own / "cache")
    Shelf().rename(session, "Other")
    assert (journal_modes(own), list(own.rglob("*-shm"))) == (["delete", "delete"], [])


AS_ON_MACOS = """
import sys
if "title_lsp.indexing.worker" in sys.orig_argv:
    import watchfiles
    watch = watchfiles.watch
    def without_appends(*paths, **options):
        for changes in watch(*paths, **options):
            yield {each for each in changes if each[0] is not watchfiles.Change.modified}
    watchfiles.watch = without_appends
    from title_lsp.indexing import watcher
    watcher.sys = type(sys)("sys")
    watcher.sys.platform = "darwin"
"""


async def test_append_is_seen_on_macos_where_it_raises_no_event(serve, project, home):
    (home / "sitecustomize.py").write_text(AS_ON_MACOS)
    session = QwenSession(project).talk()
    path = os.pathsep.join([str(home), *sys.path])
    client = await serve(command=["title-lsp"], env={"PYTHONPATH": path})
    await client.row(session.id)
    for word in ("zebra", "okapi"):  # A survey at the start of watching could find the first.
        session.talk(word)
        await client.rows(len, query=word)
