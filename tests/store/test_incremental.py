import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.library import Shelf
from tests.support.qwen import QwenSession
from title_lsp.agents import agent
from title_lsp.app.library import Library
from title_lsp.indexing import scanner as scanner_module
from title_lsp.indexing.repository import Repository
from title_lsp.indexing.scanner import Scanner
from title_lsp.store.index.saver import Saver
from title_lsp.store.index.text import packing
from title_lsp.system.folders import Folders
from title_lsp.workspace import Workspace

TEXT = st.lists(st.sampled_from(["cart ", "Käse\n", "结账", "x" * 70, "\x1b[1m", "\ud83d"])).map(
    "".join
)
STEPS = st.lists(st.tuples(st.sampled_from(["user", "assistant", "title"]), TEXT), max_size=12)


def catalog_in(folder):
    return Repository(Folders(folder / "config.toml", folder, folder, folder), ["qwen"], {})


def scan(repository):
    Scanner(repository, Workspace(), print).scan()


def contents(repository):
    with closing(sqlite3.connect(repository.index.path)) as connection:
        connection.execute("CREATE VIRTUAL TABLE temp.found USING fts5vocab(main, words, instance)")
        words = connection.execute("SELECT term, doc & 0x7ffffff, offset FROM found").fetchall()
        chunks = connection.execute("SELECT id & 0x7ffffff, text FROM passages").fetchall()
    return repository.queries.rows(repository.selection(), "1"), chunks, words


@settings(max_examples=40)
@given(steps=STEPS, cuts=st.lists(st.floats(0, 1), max_size=6), step=st.integers(50, 5000))
def test_incremental_indexing_agrees_with_indexing_from_scratch(home, steps, cuts, step):
    with TemporaryDirectory(dir=home) as name, mock.patch.object(packing, "SIZE", 600):
        folder = Path(name)
        os.environ["QWEN_HOME"] = name
        session = QwenSession("/shop", base=folder)
        for kind, text in steps:
            getattr(session, kind)(text)
        data = session.path.read_bytes()
        session.path.write_bytes(b"")

        incremental, fresh = catalog_in(folder / "a"), catalog_in(folder / "b")
        with mock.patch.object(agent, "STEP", step):
            for cut in [*sorted(cuts), 1]:
                session.write(data[session.path.stat().st_size : int(cut * len(data))])
                scan(incremental)
        scan(fresh)
        assert contents(incremental) == contents(fresh)


def test_rewritten_file_is_read_again(home):
    session = (
        QwenSession("/shop").talk("First words").tool_output(5000).talk("Middle").tool_output(5000)
    )
    repository = catalog_in(home / "a")
    scan(repository)
    for number, (old, new) in enumerate(
        [(b"Middle", b"Centre"), (b"First", b"Opening"), (b"x", b"")]
    ):
        session.path.write_bytes(session.path.read_bytes().replace(old, new))
        os.utime(session.path, (2e9 + number, 2e9 + number))
        scan(repository)
        scan(fresh := catalog_in(home / f"fresh{number}"))
        assert contents(repository) == contents(fresh)


def test_sessions_that_change_while_their_batch_is_saved(home):
    sessions = [QwenSession("/shop").talk(f"Request {number}") for number in range(150)]
    repository = catalog_in(home / "a")
    scanner = Scanner(repository, Workspace(), print)
    scanner.survey(repository.sources)
    scanner.work()
    for session in sessions:
        scanner.notice((str(session.base / "projects"), str(session.talk("zebra").path)))
    while scanner.behind:
        scanner.work()
    assert repository.queries.page(repository.selection(), "request zebra", None, 1).total == 150


def test_append_reads_only_the_new_bytes(home):
    def bytes_read():
        return int(Path("/proc/thread-self/io").read_text().split()[1])

    session = QwenSession("/shop").talk().tool_output(2**20, times=20)
    repository = catalog_in(home / "a")
    scan(repository)
    session.talk("zebra")
    before = bytes_read()
    scan(repository)
    repository.look(repository.find(session.id))
    assert bytes_read() - before < 2**20
    assert repository.queries.page(repository.selection(), "zebra", None, 1).total == 1


@pytest.mark.parametrize("killed", [False, True])
def test_helpers_change_nothing_but_the_speed(home, killed):
    sessions = [QwenSession("/shop").talk(f"Request {number}") for number in range(60)]
    alone, helped = catalog_in(home / "a"), catalog_in(home / "b")
    scanner = Scanner(helped, Workspace(), print)
    before = set(psutil.Process().children())
    with (
        mock.patch("title_lsp.indexing.helper._cores", return_value=3),
        mock.patch.object(scanner_module, "ingest", wraps=scanner_module.ingest) as own_reads,
    ):
        scanner.survey(helped.sources)
        helpers = set(psutil.Process().children()) - before
        assert len(helpers) == 2
        for helper in helpers if killed else ():
            helper.kill()
        psutil.wait_procs(helpers)
        # A helper has read the oldest three as they were.
        sessions[0].path.unlink()
        for session in (sessions[0], sessions[1].talk("zebra")):
            scanner.notice((str(session.path.parents[2]), str(session.path)))
        # No event tells of this change. The indexer surveys again once its watch has begun.
        sessions[2].talk("zebra")
        scanner.survey(helped.sources)
        scanner.finish()
    assert (own_reads.call_count > len(sessions) / 2) == killed
    assert set(psutil.Process().children()) == before
    scan(alone)
    assert helped.queries.rows(helped.selection()) == alone.queries.rows(alone.selection())
    found = [
        helped.queries.page(helped.selection(), q, None, 1).total for q in ("request", "zebra")
    ]
    assert found == [59, 2]


@pytest.mark.parametrize("named", ["before the survey", "during the scan"])
def test_new_row_shows_a_title_that_only_the_ledger_has(project, named):
    session = QwenSession(project).talk()
    shelf = Shelf(project, writeBack=False)
    repository = Library().repository
    scanner = Scanner(repository, Workspace(), print)
    scanner.follow_ledger()
    if named == "during the scan":
        scanner.survey(repository.sources)
    shelf.rename(session, "Mine")
    shutil.rmtree(repository.folders.cache)
    if named == "during the scan":
        scanner.notice_in_ledger(repository.ledger.revisions())
    else:
        scanner.survey(repository.sources)
    scanner.finish()
    assert [row.title for row in repository.queries.rows(repository.selection())] == ["Mine"]


def test_batches_shrink_once_another_writer_is_at_work(home):
    repository = catalog_in(home / "a")
    saver, source = Saver(repository.index), repository.sources[1]

    def update():
        return repository.read(source, str(QwenSession("/shop").talk().path)).update

    alone = saver.batch_bytes
    for _ in range(2):
        saver.start([update()]).result()
    assert saver.batch_bytes == alone
    repository.index.save([update()])
    saver.start([update()]).result()
    assert saver.batch_bytes < alone


def test_old_file_that_changes_after_all_is_read_right(home):
    session = QwenSession("/shop").talk("Feed the zebra", "Fed")
    os.utime(session.path, (0, 0))
    source, ref = catalog_in(home / "a").sources[1], str(session.path)
    first = source.read(ref, None)
    assert source.read(ref, first.cursor).entries == []

    session.path.write_bytes(session.path.read_bytes().replace(b"zebra", b"camel"))
    session.talk("And water it", "Done")
    os.utime(session.path, (0, 0))
    edited = source.read(ref, first.cursor)
    assert (edited.start, edited.entries[0].text) == (0, "Feed the camel")

    session.talk("Thanks", "Welcome")
    assert source.read(ref, edited.cursor).start == 4
