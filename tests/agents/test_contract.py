"""What every source promises: reading in steps equals reading afresh, after any change."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest

from tests.support.homes import MORE_HOMES, install_home
from tests.support.recorded import FOLDERS, install_recorded
from title_lsp.agents import agent
from title_lsp.agents.base.database import DatabaseSource
from title_lsp.agents.source import Busy, Gone
from title_lsp.agents.table import agent_names, open_sources

HOMES = [*FOLDERS, *sorted(folder.name for folder in MORE_HOMES.iterdir())]
CHANGES = 12


def install(home, name):
    (install_recorded if name in FOLDERS else install_home)(home, name)
    return [source for source in open_sources(None, {}) if source.survey({}, None).stale]


class ChangeFeed:
    """Knows a source only by what its surveys and readings have said so far."""

    def __init__(self, source):
        self.source, self.readings = source, {}

    def catch_up(self):
        survey = self.source.survey({ref: r.stamp for ref, r in self.readings.items()}, None)
        busy = set()
        for ref in survey.gone:
            del self.readings[ref]
        for ref, _ in survey.stale:
            try:
                self.readings[ref] = self.source.read_all(ref, self.readings.get(ref))
            except Busy:
                busy.add(ref)
            except Gone:
                self.readings.pop(ref, None)
        return {ref: (r.summary, r.entries) for ref, r in self.readings.items() if ref not in busy}


def change_files(source, chance):
    """Grow, cut and edit each file that holds a session, in place and at any byte."""
    paths = [Path(ref) for ref, _ in source.survey({}, None).stale]
    originals = {path: path.read_bytes() for path in paths}
    shares = sorted(chance.random() for _ in range(CHANGES // 2))
    for share in [*shares, 1, *(chance.random() for _ in range(CHANGES // 4)), 1]:
        for path, data in originals.items():
            path.write_bytes(data[: int(share * len(data))])
        yield
    for old, new in ((b" the ", b" one "), (b" a ", b" some "), (b"\n", b"\r\n")):
        for path in paths:
            path.write_bytes(path.read_bytes().replace(old, new))
        yield
    paths[0].unlink()
    yield


def change_rows(source, chance):
    """Go back and forth between states that lack a session, and lack or alter some messages."""
    whole = shutil.copy(source.root, source.root.with_name("whole"))
    ids = sorted(ref for ref, _ in source.survey({}, None).stale)
    for turn in range(1, CHANGES + 1):
        shutil.copy(whole, source.root)
        with closing(sqlite3.connect(source.root)) as connection, connection:
            tables = {name for (name,) in connection.execute(TABLES)}
            drop_session(connection, tables, chance.choice(ids))
            for session_id in ids:
                if change_messages(connection, tables, session_id, chance):
                    for table in tables & TOUCHES.keys():
                        connection.execute(TOUCHES[table], {"id": session_id, "turn": turn})
        yield


def drop_session(connection, tables, session_id):
    for table in tables:
        for _, column, *_ in connection.execute(f'PRAGMA table_info("{table}")').fetchall():
            if column in ("id", "key", "composerId"):
                connection.execute(
                    f'DELETE FROM "{table}" WHERE instr("{column}", ?)', [session_id]
                )


def change_messages(connection, tables, session_id, chance):
    """Cut the last ones, remove one or edit one. The next state has them again, as an append."""
    change = chance.choice(["cut", "remove", "edit", "edit", None])
    for table in sorted(tables & MESSAGES.keys()) if change else ():
        column, condition = MESSAGES[table]
        query = f"SELECT rowid FROM {table} WHERE {condition} ORDER BY rowid"
        rows = connection.execute(query, [session_id]).fetchall()
        place = chance.randrange(len(rows) or 1)
        edit = f"""UPDATE {table} SET {column} = replace({column}, '"text":"', '"text":"So: ')"""
        connection.executemany(
            f"{edit if change == 'edit' else f'DELETE FROM {table}'} WHERE rowid = ?",
            rows[place:] if change == "cut" else rows[place : place + 1],
        )
    return change


TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
# The tables of messages, each with the column of their text and the rows of one session.
MESSAGES = {
    "message": ("data", "session_id = ?"),
    "part": ("data", "session_id = ?"),
    "session_message": ("data", "session_id = ?"),
    "cursorDiskKV": ("value", "key GLOB 'bubbleId:' || ? || ':*'"),
}
# What the agent itself updates whenever a session's messages change.
TOUCHES = {
    "event_sequence": "UPDATE event_sequence SET seq = seq + :turn WHERE aggregate_id = :id",
    "composerHeaders": """UPDATE composerHeaders SET lastUpdatedAt = lastUpdatedAt + :turn,
        value = json_set(value, '$.lastUpdatedAt', lastUpdatedAt + :turn) WHERE composerId = :id""",
    "cursorDiskKV": """UPDATE cursorDiskKV
        SET value = json_set(value, '$.lastUpdatedAt',
            json_extract(value, '$.lastUpdatedAt') + :turn)
        WHERE key = 'composerData:' || :id""",
}


@pytest.mark.parametrize("name", HOMES)
def test_reading_in_steps_equals_reading_afresh(home, name):
    chance = random.Random(name)
    for source in install(home, name):
        feed = ChangeFeed(source)
        assert any(entries for _, entries in feed.catch_up().values())
        change = change_rows if isinstance(source, DatabaseSource) else change_files
        dialogs = set()
        for _ in change(source, chance):
            with mock.patch.object(agent, "STEP", chance.randrange(50, 5000)):
                followed = feed.catch_up()
            assert followed == ChangeFeed(source).catch_up()
            dialogs |= {(ref, *entries) for ref, (_, entries) in followed.items()}
        assert len(dialogs) > len({ref for ref, *_ in dialogs}), "No session's entries changed."


def test_every_agent_has_a_home_in_the_contract_test(home):
    found = set()
    for name in HOMES:
        found |= {source.name for source in install(home, name)}
        shutil.rmtree(home)
    assert found == set(agent_names())
