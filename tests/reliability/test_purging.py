"""Deleted, forgotten and redacted text is gone from the bytes of all our files."""

import json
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


def test_forget_erases_the_titles_of_a_session_that_the_agent_still_has(project, left):
    session, shelf = QwenSession(project).talk(), Shelf(project, writeBack=False)
    shelf.rename(session, "Flamingo")
    shelf.rename(session, "Armadillo")
    shelf.call("forget", session)
    assert left("flamingo", "armadillo") == ["armadillo"]
    assert shelf.title(session) == ("Armadillo", "manual")


@pytest.mark.parametrize("agent", [ClaudeSession, QwenSession])
@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize(
    ("request_text", "word"), [("Feed the wallaby", "wallaby"), ("给王小明写信", "王小明")]
)
def test_a_title_that_repeats_redacted_text_is_erased(
    shelf, project, left, agent, pinned, request_text, word
):
    session, other = (agent(project).talk(request_text, "Done.") for _ in range(2))
    session.talk("ok", "小王明天来")
    shelf.title_all()
    shelf.call("mark", session, pinned=pinned)
    assert shelf.title(session) == (request_text, "auto")

    def redact(each):
        each.path.write_text(each.path.read_text().replace(json.dumps(word)[1:-1], "X"))

    redact(session)
    assert (shelf.title(session), shelf.title(other)) == ((None, None), (request_text, "auto"))
    redact(other)
    shelf.open()
    assert left(f"  {word}") == []


def test_redacting_erases_past_titles_and_keeps_the_typed_name(shelf, project, left):
    session = QwenSession(project).talk("Feed the wallaby")
    shelf.title_all()
    shelf.rename(session, "Mine")
    session.path.write_bytes(session.path.read_bytes().replace(b"wallaby", b"X"))
    assert shelf.title(session) == ("Mine", "manual")
    assert left("wallaby") == []


@pytest.mark.parametrize("change", ["another word", "still there", "half synced", "rewound"])
def test_titles_stay_when_their_words_were_not_edited_out(shelf, project, change):
    session = QwenSession(project).talk("ok", "ok")
    start = session.path.read_bytes()
    whole = session.talk("Feed the wallaby today", "The wallaby ate lettuce.").path.read_bytes()
    shelf.title_all()
    assert shelf.title(session) == ("Feed the wallaby today", "auto")
    edits = {
        "another word": whole.replace(b"lettuce", b"X"),
        "still there": whole.replace(b"The wallaby ate", b"It ate"),
    }
    session.path.write_bytes(edits.get(change, start))
    if change == "rewound":
        session.talk("Something else")
    assert shelf.title(session) == ("Feed the wallaby today", "auto")


def test_titles_stay_when_a_kept_session_is_damaged_in_its_middle(shelf, project):
    session = QwenSession(project).talk("ok", "ok").talk("Feed the wallaby", "ok").talk("ok", "ok")
    shelf.title_all()
    shelf.call("mark", session, pinned=True)
    lines = session.path.read_bytes().splitlines(keepends=True)
    session.path.write_bytes(
        b"".join(bytes(len(x)) + b"\n" if b"wallaby" in x else x for x in lines)
    )
    assert shelf.title(session) == ("Feed the wallaby", "auto")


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
    edited.path.write_bytes(edited.path.read_bytes().replace(b"porcupine", b"removed"))
    await client.rows(lambda rows: deleted.id not in rows and "title" not in rows[edited.id])
    await eventually(lambda: not left("wallaby", "flamingo", "porcupine"))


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
