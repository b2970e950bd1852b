import json
import shutil
import stat
from unittest import mock

import pytest

from tests.support.claude import ClaudeSession
from tests.support.client import eventually
from tests.support.gemini import GeminiSession
from tests.support.library import Shelf
from tests.support.qwen import QwenSession, titles
from title_lsp.app.sessions.filters import EVERYTHING, Filters


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def texts(shelf, session):
    return [entry["text"] for entry in shelf.call("read_whole", session, steps=False)]


@pytest.mark.parametrize("start", [QwenSession, ClaudeSession, GeminiSession])
def test_pinned_session_outlives_its_agent_and_the_cache(shelf, project, home, start):
    session = start(project).talk("Find the zebra", "Found.")
    assert shelf.call("mark", session, pinned=True)["pinned"] is True
    session.talk("And the okapi", "That too.")
    shelf.open()
    data = session.path.read_bytes()
    session.path.unlink()
    shutil.rmtree(home / "title-lsp/cache")

    row = shelf.rows(query="okapi")[session.id]
    assert (row["kept"], row["pinned"], "expiresAt" in row) == (True, True, False)
    assert texts(shelf, session) == ["Find the zebra", "Found.", "And the okapi", "That too."]
    assert "okapi" in shelf.export(session, "markdown")
    kept = home / "title-lsp/kept"
    assert not [path for path in kept.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]

    assert shelf.call("mark", session, pinned=False)["kept"] is True
    assert session.id in shelf.call("resume", session)["argv"]
    assert session.path.read_bytes().startswith(data)
    assert "kept" not in shelf.row(session)


def test_name_given_to_our_copy_reaches_the_agent_with_it(shelf, project):
    session = QwenSession(project).talk()
    shelf.call("mark", session, pinned=True)
    session.path.unlink()
    assert "only our copy" in shelf.rename(session, "Mine")["heldReason"]
    shelf.call("resume", session)
    assert titles(session.path)[-1]["customTitle"] == "Mine"


def test_resume_keeps_the_turns_of_a_file_that_was_made_meanwhile(shelf, project):
    session = QwenSession(project).talk()
    shelf.call("mark", session, pinned=True)
    session.path.unlink()
    library = shelf.open()
    kept = library.find(session.id)
    session.talk("Made meanwhile")
    data = session.path.read_bytes()
    library.resume(kept)
    assert session.path.read_bytes().endswith(data)
    assert len(texts(shelf, session)) == 4


def test_copy_that_is_cut_off_or_a_shrunken_file_keeps_the_last_good_one(shelf, project, home):
    session = QwenSession(project).talk("One", "1").talk("Two", "2")
    shelf.call("mark", session, pinned=True)
    good = session.path.read_bytes()
    session.talk("Three", "3")
    with mock.patch("title_lsp.agents.kept.update.save", side_effect=OSError(28, "Full")):
        shelf.open()
    assert "Full" in shelf.problems[0]
    for blob in (home / "title-lsp/kept").rglob("*.zst"):
        blob.write_bytes(blob.read_bytes() + b"half a frame")
    for size in (len(good) - 400, 0):
        session.path.write_bytes(good[:size])
        shelf.open()
    session.path.unlink()
    assert texts(shelf, session) == ["One", "1", "Two", "2"]
    shelf.call("resume", session)
    assert session.path.read_bytes() == good
    session.talk("Four", "4")
    shelf.open()
    session.path.unlink()
    assert texts(shelf, session)[-2:] == ["Four", "4"]


@pytest.mark.parametrize(("keep", "left"), [("all", 2), ("pinned", 1), ("none", 0)])
def test_setting_chooses_what_is_kept(project, keep, left):
    shelf, sessions = Shelf(project, keep=keep), [QwenSession(project).talk() for _ in range(2)]
    shelf.call("mark", sessions[0], pinned=True)
    shutil.rmtree(sessions[0].base)
    assert len(shelf.rows()) == left


def test_session_that_was_not_kept_or_is_forgotten_leaves_no_text(shelf, project, home):
    plain, unpinned, forgotten = (
        QwenSession(project).talk(f"Feed the {animal}", "Fed.")
        for animal in ("zebra", "okapi", "tapir")
    )
    for session in (unpinned, forgotten):
        shelf.call("mark", session, pinned=True)
    plain.title("The quagga")
    shelf.call("mark", unpinned, pinned=False)
    shutil.rmtree(plain.base)
    assert list(shelf.rows()) == [forgotten.id]
    shelf.call("forget", forgotten)
    assert shelf.rows() == {}
    left = all_bytes(home / "title-lsp").lower()
    assert [word for word in (b"zebra", b"okapi", b"tapir", b"quagga") if word in left] == []
    assert not list((home / "title-lsp/kept").rglob("*.zst"))


def test_pins_come_first_and_hidden_sessions_are_left_out(shelf, project):
    old, hidden, new = (QwenSession(project).talk() for _ in range(3))
    shelf.call("mark", old, pinned=True)
    shelf.call("mark", hidden, hidden=True)
    assert list(shelf.rows(Filters())) == [new.id, old.id]
    assert list(shelf.rows(Filters(hidden=True))) == [hidden.id]
    assert list(shelf.rows(Filters(pinned=True))) == [old.id]
    library = shelf.open()
    first = library.list_sessions(EVERYTHING, limit=1, pinned_first=True)
    rest = library.list_sessions(EVERYTHING, cursor=first["nextCursor"], pinned_first=True)
    ids = [row["sessionId"] for row in first["sessions"] + rest["sessions"]]
    assert (ids, first["total"]) == ([old.id, new.id, hidden.id], 3)


async def test_server_shares_marks_and_keeps_following(serve, cli, project, home):
    session = QwenSession(project).talk()
    client = await serve()
    assert "A copy is kept" in cli("pin", session.id).stdout
    await client.row(session.id, pinned=True)
    [manifest] = (home / "title-lsp/kept").rglob("manifest.json")
    session.talk("zebra")
    size = f" {session.path.stat().st_size} "
    await eventually(lambda: size in json.loads(manifest.read_text())["stamp"])
    session.path.unlink()
    assert await client.rows(lambda rows: rows.get(session.id, {}).get("kept"), query="zebra")
    assert cli("forget", session.id, stdin="n\n").returncode == 1
    assert "only one" in cli("forget", session.id, stdin="y\n").stdout
    await client.rows(lambda rows: not rows)
