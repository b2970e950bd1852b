"""What tells rows apart, and what makes two copies one row."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import cursor
from tests.support.claude import ClaudeSession
from tests.support.homes import install_home
from tests.support.library import Shelf
from tests.support.qwen import QwenSession
from tests.support.terminal import on_terminal, unstyled
from title_lsp.workspace import repository_of


@pytest.mark.parametrize(
    "folder",
    [
        "/gone/cli/.worktrees/1",
        "/gone/cli/.worktrees/1/src",
        "/gone/cli/.claude/worktrees/bold-fox",
        "/gone/cli.worktrees/fix",
        "/gone/cli-worktrees/fix",
        "/gone/.codex/worktrees/a1b2/cli",
        "/gone/.cursor/worktrees/cli/abc",
        "/gone/conductor/workspaces/cli/oslo",
        "C:\\gone\\cli\\.worktrees\\1",
    ],
)
def test_a_removed_worktree_belongs_to_its_project(folder):
    assert repository_of(folder).rpartition("/")[2] == "cli"


def test_the_table_shows_project_branch_and_turns(home, project):
    session = QwenSession(home / "cli/.worktrees/1").talk().talk().title("Mine")
    lines = unstyled(on_terminal("list", "--all", cwd=project)).splitlines()
    assert [line.split() for line in lines] == [
        ["ID", "Age", "Agent", "Project", "Branch", "Turns", "Title"],
        [session.id[:8], "now", "qwen", "cli", "main", "2", "Mine"],
    ]


async def test_a_waiting_session_is_marked_until_it_works_again(serve, project):
    session, _ = ClaudeSession(project).talk(), ClaudeSession(project).talk().talk()
    entry = session.register()

    def report(status):
        entry.write_text(json.dumps(json.loads(entry.read_text()) | {"status": status}))

    report("waiting")
    client = await serve()
    [row] = (await client.rows(**{"is": ["waiting"]})).values()
    assert (row["sessionId"], row["status"]) == (session.id, "waiting")
    assert "waiting for you" in on_terminal("list", cwd=project)
    told = len(client.list_changes)
    report("busy")
    await client.until(lambda: client.list_changes[told:])
    await client.row(session.id, status="working")
    assert await client.rows(**{"is": ["waiting"]}) == {}


def test_a_fork_is_marked_and_labelled_from_where_it_left(project):
    parent = ClaudeSession(project).talk("Fix the coupon rounding in the cart")
    parent.blocks({"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": "a.py"}})
    fork = ClaudeSession(project)
    for record in map(json.loads, parent.path.read_text().splitlines()[1:]):
        origin = {"sessionId": parent.id, "messageUuid": record["uuid"]}
        fork.record(record | {"sessionId": fork.id, "forkedFrom": origin})
    fork.leaf = parent.leaf
    fork.talk("Translate the checkout page into German")
    row = Shelf(project).row(fork)
    assert (row["forkOf"], "checkout page" in row["label"]) == (parent.id, True)
    assert "↳ fork" in on_terminal("list", cwd=project)


def test_of_one_chat_in_two_projects_the_fuller_is_listed():
    chat, opening = "7c1d6a52-3b8e-4f0a-9d14-5e2f8b6c0a11", cursor.prompt("Fix the cart")
    rest = cursor.reply("Done"), cursor.prompt("Now the zebra")
    fuller = cursor.write_transcript(chat, "work-shop", opening, *rest)
    cursor.write_transcript(chat, "work-store", opening)
    os.utime(fuller, (1e9, 1e9))
    library = Shelf().open()
    [row] = Shelf().rows().values()
    assert (row["path"], row["turns"]) == (str(fuller), 2)
    assert len(library.read_whole(library.find(chat), steps=False)) == 3


@pytest.mark.parametrize("shorter", ["opencode.db", "opencode-stable.db"])
def test_a_copied_database_gives_one_row_for_each_session(home, cli, shorter):
    def listed():
        page = json.loads(cli("list", "--all", "--json").stdout)
        assert page["total"] == len(page["sessions"])
        return sorted((row["sessionId"], row["turns"]) for row in page["sessions"])

    install_home(home, "opencode")
    before, [database] = listed(), home.rglob("opencode.db")
    shutil.copy(database, database.with_name("opencode-stable.db"))
    with closing(sqlite3.connect(database.with_name(shorter))) as connection, connection:
        connection.execute(
            "DELETE FROM message WHERE id NOT IN (SELECT min(id) FROM message GROUP BY session_id)"
        )
        connection.execute("UPDATE session SET time_updated = time_updated + 1000")
    assert listed() == before
    assert cli("show", before[0][0]).returncode == 0
