"""What VS Code chat, Cline and Cursor have in common: fixture homes, places, and watches."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from tests.support.homes import install_home
from tests.support.stores import stored
from title_lsp.agents.base.active_folders import WATCHED, ActiveFolders
from title_lsp.agents.host.editor_storage import uri_path
from title_lsp.session import Title

AGENTS = ["vscode", "cline", "cursor"]


@pytest.mark.parametrize("name", [*AGENTS, "vscode-recorded", "cline-recorded"])
def test_sessions_are_read_as_expected(home, name):
    expected = install_home(home, name)
    sessions = {key: each for key, each in stored(expected[0]["agent"]).items() if each.said}
    assert sessions.keys() == {each["id"] for each in expected}
    for each in expected:
        summary = (session := sessions[each["id"]]).summary
        source = "manual" if each["agent"] == "cline" else None
        assert summary.title == (each["title"] and Title(each["title"], source))
        assert (summary.path, summary.cwd) == (str(home / each["file"]), each["cwd"])
        assert summary.interactive == (each["interactive"] if each["interactiveOnDisk"] else None)
        assert summary.created_at
        assert summary.updated_at
        assert session.said[0] == ("user", each["firstPrompt"])
        for left_out in ("vendor text", "Weighing", "history page filters", "Only a readme"):
            assert left_out not in str(session.said)
        assert session.source.titles is None
        assert session.ref in session.source.candidates(each["id"])


@pytest.mark.parametrize(
    ("platform", "variables", "place"),
    [
        ("darwin", {}, "Library/Application Support/Code"),
        ("win32", {"APPDATA": "roaming"}, "roaming/Code"),
        ("linux", {"XDG_CONFIG_HOME": "settings"}, "settings/Code - Insiders"),
        ("linux", {}, ".config/VSCodium"),
        ("linux", {}, ".vscode-server/data"),
        ("linux", {}, ".local/share/code-server"),
        ("linux", {"VSCODE_PORTABLE": "stick"}, "stick/user-data"),
    ],
)
def test_other_systems_and_builds_are_found(home, platform, variables, place):
    for name in ("vscode", "cline"):
        install_home(home, name)
    (home / place).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(home / ".config/Code", home / place)
    os.environ.update({name: str(home / folder) for name, folder in variables.items()})
    with mock.patch.object(sys, "platform", platform):
        assert len(stored("vscode")) == 4
        assert "1798200000000" in stored("cline")


@pytest.mark.parametrize(
    ("name", "folder", "count"),
    [
        ("vscode", ".config/Code", 4),
        ("vscode", ".config/Code/User", 4),
        ("cline", ".cline", 2),
        ("cline", ".cline/data", 2),
        ("cline", ".config/Code/User", 1),
        ("cursor", ".config/Cursor", 2),
        ("cursor", ".cursor", 2),
    ],
)
def test_another_home_is_read(home, name, folder, count):
    install_home(work := home / "work #1?", name)
    assert stored(name) == {}
    assert len(stored(name, work / folder)) == count


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///home/zo%C3%AB/my%20shop#L3", "/home/zoë/my shop"),
        ("file:///c%3A/Users/dev/shop", "C:\\Users\\dev\\shop"),
        ("file://server/share/shop", "//server/share/shop"),
        ("vscode-remote://ssh-remote%2Bbox/srv/shop", "/srv/shop"),
        ({"scheme": "vscode-remote", "authority": "wsl+Ubuntu", "path": "/srv/1%"}, "/srv/1%"),
        ("https://example.com/page", None),
        ({"scheme": "untitled", "path": "Untitled-1"}, None),
    ],
)
def test_uri_gives_its_path(uri, path):
    assert uri_path(uri) == path


def test_only_the_folders_last_written_to_are_watched_and_the_rest_are_noticed(home):
    def write(number, seconds):
        (folder := home / str(number) / "chats").mkdir(parents=True, exist_ok=True)
        (folder / "chat").touch()
        for path in (folder / "chat", folder):
            os.utime(path, (seconds, seconds))
        return folder

    def after_a_round():
        return [active.watches() for _ in range(100)][-1]

    folders = [write(number, 1000 + number) for number in range(40)]
    for number in range(40, 60):
        (home / str(number)).mkdir()
        os.utime(home / str(number), (number, number))
    active = ActiveFolders(home, "chats")
    *watched, stamp = after_a_round()
    assert {folder for folder in watched if folder.exists()} == set(folders[-WATCHED:])

    (home / "3" / "state.vscdb").touch()
    assert after_a_round() == [*watched, stamp]
    os.utime(folders[3] / "chat")
    assert folders[3] in after_a_round()
    assert write(41, 5000) in after_a_round()
    stamp = after_a_round()[-1]
    shutil.rmtree(folders[0])
    assert after_a_round()[-1] != stamp
    (home / "new").mkdir()
    assert home / "new" / "chats" in after_a_round()


def replacing_each_value(value):
    """The document, with one value at a time of another type."""
    yield from (None, 7, "text", [], [[]], {}, {"value": []})
    places = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for place in places:
        for other in replacing_each_value(value[place]):
            changed = value.copy()
            changed[place] = other
            yield changed


@pytest.mark.parametrize(
    ("name", "session_id"),
    [
        ("vscode", "00000002-0000-4000-8000-000000000002"),
        ("cline", "1798200600000_a1b2c"),
        ("cline", "1798200000000"),
        ("cursor", "00000004-0000-4000-8000-000000000004"),
    ],
)
def test_values_of_the_wrong_type_are_passed_over(home, name, session_id):
    install_home(home, name)
    session = stored(name)[session_id]
    path = Path(session.ref)
    lines = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    for changed in filter(None, replacing_each_value(json.loads(lines[len(lines) > 1]))):
        path.write_text("\n".join([*lines[: len(lines) > 1], json.dumps(changed), *lines[2:]]))
        entries = session.source.read_all(session.ref).entries
        assert all(isinstance(entry.text, str) and entry.text for entry in entries)


def test_editors_that_are_not_installed_load_no_library_and_leave_no_file(home):
    script = f"""if True:
        import sys
        from title_lsp.agents.table import open_sources
        for source in open_sources({AGENTS}, {{}}):
            survey = source.survey({{}}, None)
            assert source.watches() and not (survey.stale or survey.problems or source.running())
        print(*(name for name in sys.modules if name == "psutil"))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
    assert list(home.iterdir()) == []
