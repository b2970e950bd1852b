import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.model import TITLE
from tests.support.qwen import QwenSession, assert_whole, titles


@pytest.fixture
def session(project):
    return QwenSession(project).talk()


async def test_rename_is_held_while_qwen_runs_and_written_when_it_exits(serve, session):
    entry = session.title("Its old name").register()
    before = session.path.read_bytes()
    client = await serve()
    assert (await client.rename(session.id, title="Mine"))["held"] is True
    await client.row(session.id, title="Mine", titleSource="manual", held=True, running=True)
    assert session.path.read_bytes() == before

    session.talk().title("Its old name")
    entry.unlink()
    await client.title_of(session.id, held=False)
    assert titles(session.path)[-1] == {"customTitle": "Mine", "titleSource": "manual"}
    assert_whole(session.path)
    assert [(t["title"], t["held"]) for t in client.titles] == [("Mine", True), ("Mine", False)]
    await client.row(session.id, running=False)


async def test_held_title_survives_the_cache_and_is_written_at_the_next_start(serve, session, home):
    entry = session.register()
    first = await serve()
    await first.rename(session.id, title="Mine")
    await first.stop()
    shutil.rmtree(home / "title-lsp/cache")

    second = await serve()
    await second.row(session.id, title="Mine", held=True)
    await second.stop()
    entry.unlink()
    await (await serve()).row(session.id, title="Mine", held=False)
    assert len(titles(session.path)) == 1


async def test_held_guess_yields_to_any_new_title(serve, model, session):
    entry = session.register()
    client = await serve(model.settings)
    session.talk()
    await client.title_of(session.id, title=TITLE, held=True)
    session.title("Their guess", "auto")
    await client.title_of(session.id, title="Their guess", held=False)
    entry.unlink()
    await client.row(session.id, title="Their guess", running=False)
    assert len(titles(session.path)) == 1


async def test_held_choice_yields_only_to_a_new_name_and_never_comes_back(serve, session):
    session.title("First").register()
    client = await serve()
    await client.rename(session.id, title="Mine")
    session.title("Their guess", "auto").user("zebra")
    assert (await client.rows(len, query="zebra"))[session.id]["title"] == "Mine"
    session.title("Typed there")
    await client.row(session.id, title="Typed there", held=False)
    session.title("First")
    await client.row(session.id, title="First", held=False)


async def test_typed_name_is_written_again_after_any_unasked_auto_title(serve, session):
    session.title("Their guess", "auto")
    client = await serve()
    await client.rename(session.id, title="Draft")
    await client.rename(session.id, title="Mine")
    session.title("Their guess", "auto")
    await client.until(lambda: [t["held"] for t in client.titles] == [False, False, True, False])
    assert titles(session.path)[-1]["customTitle"] == "Mine"

    session.title("Another guess", "auto")
    await client.until(lambda: len(client.titles) == 6)
    assert titles(session.path)[-1]["customTitle"] == "Mine"
    assert {change["title"] for change in client.titles} == {"Draft", "Mine"}


@pytest.mark.parametrize("settings", [{"fastModel": "builtin"}, {"writeBack": False}])
async def test_title_that_stays_ours_is_never_written_by_any_process(serve, cli, session, settings):
    client = await serve(settings)
    session.talk()
    if "writeBack" in settings:
        await client.rename(session.id, title="Mine")
    change = await client.title_of(session.id, held=True)
    [row] = json.loads(cli("list", "--json").stdout)["sessions"]
    assert (row["title"], row["held"], titles(session.path)) == (change["title"], True, [])


@pytest.mark.parametrize(
    ("lock", "held"),
    [
        ({"state": "active", "pid": "alive"}, True),
        ({"state": "sealed", "pid": "dead"}, True),
        ({}, True),
        ({"state": "active", "pid": "dead"}, False),
    ],
)
async def test_writer_lock(serve, session, lock, held):
    with subprocess.Popen(["true"]) as ended:
        pids = {"alive": os.getpid(), "dead": ended.pid}
    path = session.base / "tmp/session-writer-locks" / f"{session.id}.lock"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({name: pids.get(value, value) for name, value in lock.items()}))
    assert (await (await serve()).rename(session.id, title="Mine"))["held"] is held


async def test_registry_entry_of_a_reused_pid_holds_nothing(serve, session):
    with open("/proc/sys/kernel/random/boot_id") as boot:
        session.register(procStart=f"{boot.read().strip()}:1")
    assert (await (await serve()).rename(session.id, title="Mine"))["held"] is False


async def test_qwen_without_a_registry_holds_the_titles_of_its_folder(serve, project, home):
    old = QwenSession(project, version="0.15.10").talk()
    elsewhere = QwenSession(home, version="0.15.10").talk()
    program = home / "qwen"
    program.write_text("import sys; print(flush=True); sys.stdin.read()")
    client = await serve()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, program], cwd=project, **pipes) as qwen:
        qwen.stdout.readline()
        assert (await client.rename(old.id, title="Mine"))["held"] is True
        assert (await client.rename(elsewhere.id, title="Mine"))["held"] is False
    await client.title_of(old.id, held=False)
