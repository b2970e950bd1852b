import shutil
from contextlib import closing

import psutil
import pytest

from tests.support.client import eventually
from tests.support.codex import CodexSession, connect, install_codex, uninstall_codex
from tests.support.qwen import PROMPT, REPLY
from tests.support.transcripts import dialog
from title_lsp.agents.codex import Codex, app_server
from title_lsp.agents.source import Unsafe


@pytest.fixture
def session(project):
    uninstall_codex()
    return CodexSession(project).talk()


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def run_sql(session, statement, *values):
    with closing(connect(session.database)) as connection:
        connection.execute(statement, values)


async def test_database_decides_and_is_left_untouched(serve, session, project):
    session.title("In the database").log_name("Only logged")
    unnamed = CodexSession(project).talk().log_name("Only logged")
    before = files_in(session.base)
    client = await serve()
    rows = await client.rows()
    assert (rows[session.id]["title"], rows[unnamed.id].get("title")) == ("In the database", None)
    assert "titleSource" not in rows[session.id]
    await client.stop()
    assert files_in(session.base) == before


async def test_name_that_is_only_in_the_write_ahead_log_is_seen_live(serve, session):
    client = await serve()
    await client.row(session.id)
    with closing(connect(session.base)) as running_codex:
        for name in ("Fresh", "Fresher"):
            running_codex.execute("UPDATE threads SET name = ?", (name,))
            await client.title_of(session.id, title=name)
            assert name.encode() not in files_in(session.base)["state_5.sqlite"]


@pytest.mark.parametrize("ignored", ["*-shm", "nothing"])
async def test_log_that_a_crash_left_is_read_and_not_changed(serve, session, home, ignored):
    with closing(connect(session.base)) as running_codex:
        running_codex.execute("UPDATE threads SET name = 'Fresh'")
        shutil.copytree(session.base, home / "crashed", ignore=shutil.ignore_patterns(ignored))
    before = files_in(home / "crashed")
    client = await serve(env={"CODEX_HOME": str(home / "crashed")})
    assert (await client.row(session.id))["title"] == "Fresh"
    await client.stop()
    assert files_in(home / "crashed") == before


def lock(session):
    connection = connect(session.base)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    connection.execute("UPDATE threads SET cwd = ''")
    return connection


TROUBLES = {
    "locked": lock,
    "missing": lambda session: (session.base / "state_5.sqlite").unlink(),
    "damaged": lambda session: (session.base / "state_5.sqlite").write_bytes(b"junk" * 2048),
    "no table": lambda session: run_sql(session, "ALTER TABLE threads RENAME TO conversations"),
    "no column": lambda session: run_sql(session, "ALTER TABLE threads RENAME name TO label"),
}


@pytest.mark.parametrize("trouble", TROUBLES)
async def test_unreadable_database_hides_and_flips_nothing(serve, session, project, trouble):
    session.title("Named")
    other = CodexSession(project).talk()
    client = await serve()
    await client.row(session.id, title="Named")

    kept_open = TROUBLES[trouble](session)
    other.log_name("Named meanwhile")
    await client.title_of(other.id, title="Named meanwhile")
    assert (await (await serve()).row(session.id))["title"] == "Named"
    assert [change["sessionId"] for change in client.titles] == [other.id]
    del kept_open


def test_stamp_changes_with_names_alone(session):
    codex = Codex()
    stamp = codex.outside_stamp()
    run_sql(session, "UPDATE threads SET cwd = '/elsewhere'")
    assert codex.outside_stamp() == stamp
    session.title("Named")
    assert codex.outside_stamp() != stamp


async def test_newest_database_counts(serve, session):
    session.title("Newest")
    (session.base / "state_5.sqlite").rename(session.base / "state_10.sqlite")
    run_sql(session, "INSERT INTO threads VALUES (?, '', '', '', 'paginated', 'Old')", session.id)
    assert (await (await serve()).row(session.id))["title"] == "Newest"


@pytest.mark.parametrize("configured", [False, True])
async def test_database_can_be_kept_elsewhere(serve, project, home, configured):
    session = CodexSession(project, database=home / "db").talk().title("Named").log_name("Logged")
    if configured:
        (session.base / "config.toml").write_text('sqlite_home = "~/db"\n')
    variable = {"CODEX_SQLITE_HOME": str(home / ("overruled" if configured else "db"))}
    assert (await (await serve(env=variable)).row(session.id))["title"] == "Named"


async def test_legacy_rollouts_and_their_names(serve, project):
    unnamed, titled, logged = (CodexSession(project, legacy=True).talk() for _ in range(3))
    titled.title("In the title column").log_name("Older")
    logged.log_name("In the index")
    client = await serve()
    rows = await client.rows()
    names = [rows[session.id].get("title") for session in (unnamed, titled, logged)]
    assert names == [None, "In the title column", "In the index"]
    assert await dialog(client, unnamed) == [PROMPT, REPLY]


async def test_subagents_are_not_listed_and_archived_threads_are_marked(serve, session, project):
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": session.id}}}
    CodexSession(project, source=spawned).talk().title("A subagent")
    CodexSession(project, source={"subagent": "review"}).talk()
    archived = CodexSession(project).talk()
    (session.base / "archived_sessions").mkdir()
    archived.path.rename(session.base / "archived_sessions" / archived.path.name)
    rows = await (await serve()).rows()
    marks = {name: row.get("archived") for name, row in rows.items()}
    assert marks == {session.id: None, archived.id: True}


async def test_fork_and_undo_keep_the_turns_that_they_point_at(serve, session, project):
    base = {"thread_id": session.id, "end_byte_offset": session.path.stat().st_size}
    session.talk("Undone", "Undone")
    fork = CodexSession(project, history_base=base).talk("Forked", "Yes")
    CodexSession(project, history_base=base, undoing=session).talk("Instead", "Fine")
    client = await serve()
    assert [row["firstPrompt"] for row in (await client.page())["sessions"]] == [PROMPT, PROMPT]
    assert await dialog(client, fork) == [PROMPT, REPLY, "Forked", "Yes"]
    assert await dialog(client, session) == [PROMPT, REPLY, "Instead", "Fine"]


async def test_title_is_held_until_there_is_an_executable(serve, cli, session):
    before = files_in(session.base)
    renamed = cli("rename", session.id, "Mine")
    assert "codex executable is not on PATH" in " ".join((renamed.stdout + renamed.stderr).split())
    assert files_in(session.base) == before

    install_codex()
    await (await serve()).row(session.id, title="Mine", titleSource="manual", held=False)
    assert session.stored_name() == "Mine"


@pytest.mark.parametrize("behaviour", ["refuses", "crashes", "forgets"])
async def test_title_is_held_when_the_app_server_fails(serve, session, behaviour):
    install_codex(behaviour)
    session.title("Old name")
    client = await serve()
    assert (await client.rename(session.id, title="Mine"))["held"] is True
    assert (await client.row(session.id))["title"] == "Mine"
    assert session.stored_name() == "Old name"


def test_an_app_server_that_ends_early_is_quoted_without_secrets(cli, session):
    install_codex("crashes")
    renamed = cli("rename", session.id, "Mine")
    shown = " ".join((renamed.stdout + renamed.stderr).split())
    assert "Error: bad config.toml" in shown
    assert "marmalade" not in shown


def test_hanging_app_server_is_ended(session, monkeypatch):
    install_codex("hangs")
    monkeypatch.setattr(app_server, "DEADLINE_SECONDS", 2)
    with pytest.raises(Unsafe, match="did not answer"), app_server.app_server(session.base):
        pass
    assert not psutil.pid_exists(int((session.base / "started").read_text()))


async def test_name_typed_while_the_app_server_starts_beats_a_guess(serve, model, session):
    install_codex(f"is overtaken in {session.id}")
    client = await serve(model.settings)
    session.talk()
    await client.title_of(session.id)
    started = int((session.base / "started").read_text())
    await eventually(lambda: not psutil.pid_exists(started))
    assert session.stored_name() == "Typed in Codex"
    assert (await client.row(session.id))["title"] == "Typed in Codex"
