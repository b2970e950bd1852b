import asyncio
import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from tests.support.client import eventually, reason
from tests.support.library import Shelf
from tests.support.limits import in_own_namespace, unprivileged
from tests.support.qwen import QwenSession, titles
from tests.support.recorded import AGENT_HOMES
from title_lsp.app.live import Live


@pytest.fixture
def own(home):
    return home / "title-lsp"


@pytest.fixture
def session(project):
    return QwenSession(project).talk()


def without_root(*arguments, cwd):
    command = unprivileged("title-lsp", *arguments)
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)


def test_rows_stay_while_their_files_cannot_be_read_and_doctor_says_why(session, project, home):
    shutil.copytree(AGENT_HOMES.with_name("older-homes") / ".gemini", home / ".gemini")
    QwenSession(project)
    before = Shelf().rows()
    [document] = home.glob(".gemini/tmp/*/chats/*.json")
    document.write_bytes(document.read_bytes()[:200])
    session.path.parent.parent.chmod(0)

    listed = json.loads(without_root("list", "--all", "--json", cwd=project).stdout)["sessions"]
    assert [row["sessionId"] for row in listed] == list(before)
    doctor = without_root("doctor", cwd=project)
    assert doctor.returncode == 1
    for line in (
        "Qwen Code (qwen): 1 session",
        "skipped 1: ",
        f"Cannot read the folder {session.path.parent.parent}: Permission denied",
        f"{document} is half written",
    ):
        assert line in doctor.stdout


async def test_damaged_index_that_cannot_be_deleted_is_reported(serve, own, session):
    Shelf().open().repository.index.close()
    [index] = own.glob("cache/*.db")
    index.write_bytes(b"junk" * 999)
    index.parent.chmod(0o500)
    client = await serve(command=unprivileged("title-lsp"))
    [shown] = await client.until(lambda: client.shown)
    assert "is damaged, and cannot be removed" in shown.message
    assert await reason(client.request("session/list")) == "write_failed"
    index.parent.chmod(0o700)
    await client.until(lambda: client.list_changes)
    await client.row(session.id)


async def test_index_or_ledger_removed_under_a_server(serve, own, session):
    client = await serve()
    await client.rename(session.id, title="Mine")
    await client.row(session.id, title="Mine")
    next(own.glob("cache/*.db")).unlink()
    await client.row(session.id, title="Mine")
    assert client.shown == []

    (own / "ledger.db").unlink()
    [shown] = await client.until(lambda: client.shown)
    assert "ledger.db was removed" in shown.message
    await client.rename(session.id, title="Later")
    await client.row(session.id, title="Later")


async def test_ledger_alone_is_a_backup(serve, own, session, home):
    session.register()
    client = await serve()
    await client.rename(session.id, title="Backed up")
    shutil.copy(own / "ledger.db", home / "backup")
    await client.rename(session.id, title="Later")
    await client.stop()
    shutil.copy(home / "backup", own / "ledger.db")
    shelf = Shelf()
    assert (shelf.title(session)[0], shelf.problems) == ("Backed up", [])


def test_ledger_cut_to_nothing_is_reported_and_left(own, session):
    Shelf().open().repository.ledger.close()
    os.truncate(own / "ledger.db", 0)
    os.utime(own / "ledger.db", (1e9, 1e9))
    shelf = Shelf()
    assert list(shelf.rows()) == [session.id]
    assert ("it is empty" in shelf.problems[0], (own / "ledger.db").stat().st_size) == (True, 0)


async def test_sessions_deleted_during_title_all_are_skipped(serve, model, project):
    sessions = [QwenSession(project).talk() for _ in range(8)]
    model.holding = True
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    running = client.command("title-lsp.titleAll")
    await model.call()
    for session in sessions[2:]:
        session.path.unlink()
    model.release_all()
    assert await running == {"untitled": 8, "titled": 2, "failed": 0, "change": mock.ANY}


async def test_polling_goes_on_after_an_exception(session, caplog):
    entry = session.register()
    await asyncio.to_thread(Shelf().rename, session, "Mine")
    library = Shelf().open()
    faults = [RuntimeError("unforeseen")]

    def deliverable(real=library.deliverable):
        if faults:
            raise faults.pop()
        return real()

    library.deliverable = deliverable
    entry.unlink()
    live = await Live.start(library, mock.Mock())
    await eventually(lambda: titles(session.path))
    await live.end()
    assert "unforeseen" in caplog.text


async def test_old_sessions_that_arrive_are_not_titled(serve, model, project, home):
    arrivals = [
        QwenSession(project, base=home / "backup", time=time).talk("An old zebra")
        for time in ("2020-01-01T00:00:00Z", None, "2999-01-01T00:00:00Z")
    ]
    client = await serve(model.settings)
    shutil.copytree(home / "backup", home / ".qwen", copy_function=shutil.copyfile)
    await client.rows(lambda rows: len(rows) == len(arrivals))
    await client.title_of(QwenSession(project).talk().id)
    assert ["zebra" in call.user_text for call in model.calls] == [False]


async def test_forced_polling_sees_a_reply_in_the_same_second(serve, session):
    client = await serve(env={"WATCHFILES_FORCE_POLLING": "1"})
    await client.rows()
    status = session.path.stat()
    session.talk("zebra")
    os.utime(session.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    await client.rows(len, query="zebra")


async def test_watches_that_run_out_after_the_start_are_reported(serve, session, home):
    client = await serve(command=in_own_namespace("echo 12 > /proc/sys/user/max_inotify_watches"))
    await client.rows()
    session.talk("zebra")
    await client.rows(len, query="zebra")
    assert client.shown == []
    later = [QwenSession(home / f"project{number}").talk() for number in range(12)]
    [shown] = await client.until(lambda: client.shown)
    assert "polled" in shown.message
    for each in later[0], later[-1]:
        await client.rows(lambda rows, each=each: each.id in rows)
        await client.title_of(each.title("Seen").id)


async def test_turn_past_the_limit_is_refused(serve):
    client = await serve()
    assert await reason(client.turn(messages=[{}] * 50_001)) == "too_large"
