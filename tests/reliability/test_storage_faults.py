import json
import os
import resource
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.client import exchange, refusal
from tests.support.limits import in_own_namespace, unprivileged
from tests.support.qwen import QwenSession, assert_whole, fed_path, records, titles


@pytest.fixture
def own(home):
    return home / "title-lsp"


@pytest.fixture
def session(project):
    return QwenSession(project).talk()


async def assert_write_fails(request, cause):
    error = await refusal(request)
    assert (error.code, error.data) == (-32803, {"reason": "write_failed"})
    assert cause in error.message


async def test_full_disk(serve, own):
    own.mkdir()
    client = await serve(command=in_own_namespace(f"mount -t tmpfs -o size=4m tmpfs {own}"))
    await client.turn()
    await client.rename(title="Mine")
    os.environ["TITLE_LSP_HOME"] = f"/proc/{client.process.pid}/root{own}"
    before = fed_path().read_bytes()
    filler = Path(os.environ["TITLE_LSP_HOME"], "filler")
    with suppress(OSError):
        filler.write_bytes(bytes(5 * 2**20))

    await assert_write_fails(client.turn(messages=exchange("x" * 100_000)), "No space left")
    await assert_write_fails(client.rename(title="Lost"), "free space")
    assert fed_path().read_bytes() == before
    filler.unlink()
    await client.turn()
    assert (await client.row())["title"] == "Mine"
    assert_whole(fed_path())


async def test_title_cut_off_in_an_agents_file_harms_nothing(serve, session):
    session.tool_output(2**20)
    client = await serve()
    await client.rows()
    limit = session.path.stat().st_size + 40
    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (limit, -1))
    await assert_write_fails(client.rename(session.id, title="Lost"), "free space")
    assert "title" not in await client.row(session.id)
    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    await client.rename(session.id, title="Mine")
    assert_whole(session.path)


async def test_read_only_folder(serve, own, session):
    own.mkdir(mode=0o500)
    client = await serve(command=unprivileged("title-lsp"))
    await assert_write_fails(client.turn(), "Permission denied")
    await assert_write_fails(client.rename(session.id, title="Lost"), "Permission denied")
    await assert_write_fails(client.request("session/list"), str(own))
    own.chmod(0o700)
    await client.until(lambda: client.list_changes)
    await client.row(session.id)


async def test_unreadable_file_hides_no_other(serve, session, project):
    QwenSession(project).talk().path.chmod(0)
    odd = QwenSession(project).write(b'[]\n7\n{"type":"user","message":{"parts":[7,{"text":1}]}}\n')
    odd.write(b'{"a":' * 100_000 + b"\n\xff\xfe\n").talk()
    client = await serve(command=unprivileged("title-lsp"))
    assert set(await client.rows()) == {session.id, odd.id}


async def test_locked_ledger(serve, own, session):
    client = await serve()
    await client.rename(session.id, title="Mine")
    with closing(sqlite3.connect(own / "ledger.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        await assert_write_fails(client.rename(session.id, title="Lost"), "locked")
        assert (await client.row(session.id))["title"] == "Mine"
    await client.rename(session.id, title="Later")
    assert [title["customTitle"] for title in titles(session.path)] == ["Mine", "Later"]


async def test_locked_index_does_not_stop_recording(serve, own):
    client = await serve()
    await client.rows()
    with closing(sqlite3.connect(next(own.glob("cache/*.db")), timeout=60)) as other:
        other.execute("BEGIN EXCLUSIVE")
        await client.turn(messages=[{"role": "user", "text": "Keep this"}])
        assert len(records(fed_path())) == 1
    await client.row(firstPrompt="Keep this")


@pytest.mark.parametrize("damage", ["header", "pages", "cut"])
@pytest.mark.parametrize("reader", ["server", "command"])
async def test_damaged_cache_is_rebuilt(serve, cli, own, session, damage, reader):
    session.register()
    cli("rename", session.id, "Mine")
    [index] = own.glob("cache/*.db")
    with closing(sqlite3.connect(index)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        page = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'words_data'")
        start = (page.fetchone()[0] - 1) * connection.execute("PRAGMA page_size").fetchone()[0]
        generation = connection.execute("SELECT * FROM identity").fetchall()
    data = index.read_bytes()
    spoiled = {"header": b"junk" * 999, "pages": data[:start] + b"junk" + data[start + 4 :]}
    index.write_bytes(spoiled.get(damage, data[:5000]))

    if reader == "server":
        rows = (await (await serve()).page(query="coupon"))["sessions"]
    else:
        rows = json.loads(cli("search", "coupon", "--json").stdout)["sessions"]
    assert [(row["title"], row["held"]) for row in rows] == [("Mine", True)]
    with closing(sqlite3.connect(index)) as connection:
        assert connection.execute("SELECT * FROM identity").fetchall() != generation


@pytest.mark.parametrize("fault", ["damaged", "too new"])
async def test_bad_ledger_is_reported_and_never_overwritten(serve, cli, own, session, fault):
    cli("rename", session.id, "Mine")
    ledger = own / "ledger.db"
    with closing(sqlite3.connect(ledger)) as connection:
        connection.execute("PRAGMA user_version = 2")
    if fault == "damaged":
        ledger.write_bytes(b"junk" + ledger.read_bytes()[4:])
    before = ledger.read_bytes()

    client = await serve()
    [shown] = await client.until(lambda: client.shown)
    assert fault in shown.message
    await assert_write_fails(client.rename(session.id, title="Lost"), fault)
    await client.turn()
    assert (await client.row(session.id))["title"] == "Mine"
    await client.stop()
    result = cli("doctor")
    assert (result.returncode, fault in result.stdout) == (1, True)
    assert ledger.read_bytes() == before


async def test_ledger_with_a_later_versions_additions_is_used(cli, own, session):
    session.register()
    cli("rename", session.id, "Mine")
    with closing(sqlite3.connect(own / "ledger.db")) as connection:
        connection.executescript("ALTER TABLE titles ADD COLUMN mood; CREATE TABLE moods (name)")
    assert cli("rename", session.id, "Later").stdout.startswith("Later\n")


@pytest.mark.parametrize("limit", ["max_inotify_watches", "max_inotify_instances"])
async def test_when_watches_run_out_it_says_so_and_polls(serve, session, limit):
    client = await serve(command=in_own_namespace(f"echo 0 > /proc/sys/user/{limit}"))
    [shown] = await client.until(lambda: client.shown)
    assert "polled" in shown.message
    for title in ("Seen", "Seen again"):
        session.title(title)
        await client.title_of(session.id, title=title)
