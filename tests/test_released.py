"""What the released versions stored or offered keeps working."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest

from tests.support.homes import build_databases
from tests.support.library import Shelf
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.providers.catalog import PROVIDERS
from title_lsp.session import Message
from title_lsp.titling.builtin import guess_title

RELEASED_HOME = Path(__file__).parent / "fixtures" / "released-home"


def test_released_home_opens_whole_and_its_renames_can_be_undone(home):
    shutil.copytree(RELEASED_HOME / "home", home, dirs_exist_ok=True)
    build_databases(home)
    (home / ".local/share/title-lsp").rename(home / "title-lsp")
    expected = json.loads((RELEASED_HOME / "expected.json").read_text())
    shelf = Shelf(writeBack=False)
    rows = list(shelf.rows().values())
    assert [
        {name: row[name] for name in old} for row, old in zip(rows, expected, strict=True)
    ] == expected
    assert shelf.problems == []

    shelf = Shelf()
    by_title = {row["title"]: mock.Mock(id=row["sessionId"]) for row in rows}
    assert shelf.row(by_title["Index diet"])["held"] is False
    assert shelf.history(by_title["Key rotation"]) == ["Key rotation", "Draft"]
    shelf.undo(), shelf.undo()
    assert [shelf.title(by_title[name])[0] for name in ("Index diet", "Key rotation")] == [
        None,
        "Draft",
    ]


@pytest.fixture
def second_release(home):
    fixture = RELEASED_HOME.with_name("released-home-2")
    shutil.copytree(fixture / "home", home, dirs_exist_ok=True)
    build_databases(home)
    (home / ".local/share/title-lsp").rename(home / "title-lsp")
    return json.loads((fixture / "expected.json").read_text())


def test_copies_marks_and_notes_of_the_second_release_open_whole(second_release):
    shelf = Shelf(writeBack=False)
    rows = shelf.rows() | shelf.rows(EVERYTHING._replace(hidden=True))
    assert len(rows) == len(second_release)
    for old in second_release:
        session, dialog = mock.Mock(id=old["sessionId"]), old.pop("dialog")
        assert {name: rows[session.id].get(name) for name in old} == old
        assert [each["text"] for each in shelf.call("read_whole", session, steps=False)] == dialog
    assert shelf.open().repository.ledger.note("hint picker") is True
    assert shelf.problems == []

    rotation = mock.Mock(id=second_release[0]["sessionId"])
    assert shelf.history(rotation) == ["Key rotation", "Draft"]
    shelf.undo(rotation)
    assert shelf.title(rotation)[0] == "Draft"


def test_copies_of_the_second_release_are_put_back_under_another_home(
    second_release, home, project
):
    shelf = Shelf()
    for old in (each for each in second_release if each.get("kept")):
        session = mock.Mock(id=old["sessionId"])
        shelf.call("resume", session, str(project))
        row = shelf.row(session)
        assert (row["title"], "kept" in row) == (old["title"], False)
        assert Path(row["path"]).is_relative_to(home / f".{old['agent']}")
        texts = [each["text"] for each in shelf.call("read_whole", session, steps=False)]
        assert texts == old["dialog"]
    assert [path.read_text() for path in home.rglob("one.txt")] == ["3 tests failed\n"]


def test_python_names_that_were_documented():
    said = [Message("user", "Fix the coupon rounding"), Message("assistant", "Fixed.")]
    assert guess_title(said) == guess_title(said, latest=True) == "Fix the coupon rounding"
    assert PROVIDERS["ollama"].origin == "http://localhost:11434"
