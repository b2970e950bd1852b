"""Deleted, forgotten and redacted text is gone from the bytes of all our files."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from lsprotocol.types import WorkspaceSymbolParams

from tests.support.claude import ClaudeSession
from tests.support.client import eventually
from tests.support.library import Shelf
from tests.support.qwen import QwenSession


@pytest.fixture
def left(home):
    def words_left(*words):
        data = b""
        for path in filter(lambda path: path.is_file(), (home / "title-lsp").rglob("*")):
            try:
                data += path.read_bytes().lower()
            except FileNotFoundError:
                continue
        # The word index stores each word without the start that it shares with the one before.
        return [word for word in words if word[2:].encode() in data]

    return words_left


@pytest.fixture
def shelf(project):
    for number in range(30):
        QwenSession(project).talk(f"Neighbour {number} " * 40)
    return Shelf(project, fastModel="builtin")


def test_deleted_session_keeps_only_its_typed_name(shelf, project, left):
    guessed, named = (QwenSession(project).talk(f"Feed the {a}") for a in ("wallaby", "porcupine"))
    shelf.title_all()
    shelf.rename(named, "Flamingo")
    shelf.rename(named, "Armadillo")
    words = ["wallaby", "porcupine", "flamingo", "armadillo"]
    assert left(*words) == words
    data = named.path.read_bytes()
    guessed.path.unlink(), named.path.unlink()
    shelf.open()
    assert left(*words) == ["armadillo"]
    named.path.write_bytes(data[: data.index(b"porcupine") + 200])
    assert shelf.title(named)[0] == "Armadillo"


def test_session_deleted_while_there_was_no_index(shelf, project, home, left):
    session = QwenSession(project).talk("Feed the wallaby")
    shelf.title_all()
    shutil.rmtree(home / "title-lsp/cache")
    session.path.unlink()
    shelf.open()
    assert left("wallaby") == []


def test_titles_stay_when_a_file_moves_or_a_whole_home_is_away(shelf, project, home):
    session = ClaudeSession(project).talk("Feed the wallaby")
    shelf.title_all()
    title = shelf.title(session)
    session.path.parent.rename(session.path.parent.with_name("-moved"))
    assert shelf.title(session) == title
    session.base.rename(home / "away")
    shelf.open()
    (home / "away").rename(session.base)
    assert (shelf.title(session), title[1]) == (title, "auto")


def test_forget_leaves_nothing(shelf, project, left):
    session = QwenSession(project).talk("Feed the wallaby")
    shelf.rename(session, "Flamingo")
    shelf.call("mark", session, pinned=True)
    session.path.unlink()
    shelf.open()
    assert left("wallaby", "flamingo") == ["wallaby", "flamingo"]
    shelf.call("forget", session)
    assert left("wallaby", "flamingo") == []


@pytest.mark.parametrize("megabytes", [0, 5])
def test_text_redacted_in_place_in_a_growing_file(shelf, project, left, megabytes):
    session = QwenSession(project).talk().tool_output(2**20, megabytes)
    session.talk("The wallaby is here").title("Flamingo").title("Other")
    session.tool_output(2**20, megabytes)
    shelf.open()
    assert left("wallaby", "flamingo") == ["wallaby", "flamingo"]
    data = session.path.read_bytes()
    with session.path.open("r+b") as file:
        for word in (b"wallaby", b"Flamingo"):
            file.seek(data.index(word))
            file.write(b"#" * len(word))
    session.talk()
    shelf.open()
    assert left("wallaby", "flamingo") == []


def test_a_large_file_that_keeps_growing_is_compared_in_full_too(shelf, project, left):
    session = QwenSession(project).talk().tool_output(2**20, 9)
    session.talk("The wallaby is here").tool_output(2**20, 9)
    library = shelf.open()
    handle = library.find(session.id, None)
    assert "wallaby" in repr(library.entries(handle))
    with session.path.open("r+b") as file:
        file.seek(session.path.read_bytes().index(b"wallaby"))
        file.write(b"#######")
    session.talk()
    assert "wallaby" not in repr(library.entries(handle))
    for _ in range(2):
        session.talk()
        shelf.open()
    assert left("wallaby") == []


def test_older_indexes_are_deleted_and_newer_ones_stay(home, left):
    (cache := home / "title-lsp/cache").mkdir(parents=True)
    for name in ("index-v1.db", "index-v1.db-wal", "index-v99.db"):
        (cache / name).write_text("porcupine" if "99" in name else "wallaby")
    Shelf().open()
    assert left("wallaby", "porcupine") == ["porcupine"]


def test_purge_that_a_reader_holds_up_is_done_by_the_next_command(
    shelf, project, home, left, monkeypatch
):
    monkeypatch.setattr("title_lsp.store.index.file._CHECKPOINT_MILLISECONDS", 1)
    session = QwenSession(project).talk("Feed the wallaby")
    shelf.open()
    with closing(sqlite3.connect(*home.glob("title-lsp/cache/*.db"))) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM sessions").fetchone()
        session.path.unlink()
        assert session.id not in shelf.rows()
        reader.rollback()
        shelf.open()
        assert left("wallaby") == []


async def test_server_purges_too(serve, project, left):
    deleted, edited = (QwenSession(project).talk(f"Feed the {a}") for a in ("wallaby", "porcupine"))
    client = await serve({"fastModel": "builtin"})
    await client.command("title-lsp.titleAll")
    other = QwenSession(project).talk().talk("And the flamingo")
    await client.rows(len, query="flamingo")
    deleted.path.unlink()
    other.path.write_bytes(other.path.read_bytes().replace(b"flamingo", b"removed"))
    await client.rows(lambda rows: deleted.id not in rows and edited.id in rows)
    await eventually(lambda: not left("wallaby", "flamingo"))


async def test_rendered_copies_lose_deleted_forgotten_and_redacted_text(
    serve, cli, project, home, left
):
    words = ["wallaby", "porcupine", "flamingo"]
    deleted, kept, edited = (QwenSession(project).talk().talk(f"Feed the {word}") for word in words)
    growing = QwenSession(project).talk("Feed the zebra")
    cli("pin", kept.id)
    client = await serve({"symbols": True})
    await client.lsp.workspace_symbol_async(WorkspaceSymbolParams("feed"))
    assert len(list(home.glob("title-lsp/cache/renderings/*/*.md"))) == 4

    growing.talk("And the okapi")
    await client.rows(len, query="okapi")
    deleted.path.unlink(), kept.path.unlink()
    edited.path.write_bytes(edited.path.read_bytes().replace(b"flamingo", b"########"))
    assert cli("forget", "--yes", kept.id).returncode == 0
    await eventually(lambda: not left(*words))
    [rendered] = home.glob("title-lsp/cache/renderings/*/*.md")
    assert growing.id in rendered.name
