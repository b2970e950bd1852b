import asyncio
import os
import signal
import sqlite3
from contextlib import closing
from unittest import mock

from tests.support.client import eventually
from tests.support.codex import CodexSession, install_codex, uninstall_codex
from tests.support.library import Shelf


def hold_titles(project, number):
    uninstall_codex()
    sessions = [CodexSession(project).talk() for _ in range(number)]
    assert [Shelf().rename(session, "Mine")["held"] for session in sessions] == [True] * number
    return sessions[0].base / "started"


def test_refusal_is_remembered_and_later_forgiven(project, home):
    def ledger_rows():
        with closing(sqlite3.connect(home / "title-lsp/ledger.db")) as connection:
            return connection.execute("SELECT count(*) FROM titles").fetchone()[0]

    started, shelf = hold_titles(project, 4), Shelf()
    install_codex("refuses")
    for _ in range(3):
        assert all("thread not found" in row["heldReason"] for row in shelf.rows().values())
    assert (len(started.read_text().split()), ledger_rows()) == (1, 5)

    install_codex()
    with mock.patch("title_lsp.app.titles.backoff.Refusal.is_active", False):
        assert not any(row["held"] for row in shelf.rows().values())


async def test_list_does_not_wait_for_an_agent_that_hangs(cli, project):
    started = await asyncio.to_thread(hold_titles, project, 2)
    install_codex("hangs")
    assert cli("list").stdout.count("Mine") == 2
    [pid] = await eventually(lambda: started.exists() and started.read_text().split())
    # Had `list` waited, it would have ended the agent before it returned.
    os.kill(int(pid), signal.SIGKILL)
    await eventually(lambda: "ended before" in str(Shelf().rows()))
    assert started.read_text().split() == [pid]
