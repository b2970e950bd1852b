"""Every agent's fixtures, moved to the places and paths that they would have on Windows."""

import json
import re
import shutil
from contextlib import closing
from hashlib import md5
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.codex import connect
from tests.support.homes import MORE_HOMES, build_databases
from tests.support.library import Shelf
from tests.support.recorded import EXPECTED, FOLDERS, install_recorded
from title_lsp.app.sessions.filters import Filters

pytestmark = pytest.mark.windows

SHOP = "/home/dev/shop"
NAME = 'Zoë\'s "C:\\new" 结账'


def with_paths_of(project, text, *, slashes):
    in_uri = "/" + project.drive.lower() + project.as_posix()[2:]
    text = re.sub(f'{SHOP}(?=[^"]*","scheme")', lambda _: in_uri, text)
    text = text.replace(f"file://{SHOP}", f"file://{quote(in_uri)}")

    def respell(match):
        # A backslash is doubled once for each JSON string that it lies in.
        separator = "/" if slashes else "\\" * {'"': 2, '\\"': 4}.get(match[1], 1)
        return match[1] + (project.as_posix() + match[2]).replace("/", separator)

    return re.sub(rf"""(\\?"|,'|cwd: |root: |^){SHOP}([\w./]*)""", respell, text)


def move_to_windows(home, project, *, slashes=False):
    def digest(folder):
        return md5(str(folder).encode()).hexdigest()

    slug = re.sub("[^a-zA-Z0-9]", "-", str(project))
    names = {
        "-home-dev-shop": slug,
        "--home-dev-shop--": "--" + re.sub(r"[:\\]", "-", str(project)) + "--",
        "home-dev-shop": re.sub("-+", "-", slug),
        digest(SHOP): digest(project),
    }
    for path in sorted(home.rglob("*"), reverse=True):
        if path.is_file() and ".sqlite" not in path.name:
            text = with_paths_of(project, path.read_bytes().decode(), slashes=slashes)
            path.write_bytes(text.encode())
        elif path.name in names:
            path.rename(path.with_name(names[path.name]))
    if (home / ".config").exists():
        shutil.move(home / ".config", home / "AppData/Roaming")
    build_databases(home)


def install(name, home, project):
    if name != "agent-homes":
        shutil.copytree(MORE_HOMES / name / "home", home, dirs_exist_ok=True)
        move_to_windows(home, project, slashes=name.startswith("opencode"))
        return json.loads((MORE_HOMES / name / "expected.json").read_bytes())
    for folder in FOLDERS:
        install_recorded(home, folder)
    move_to_windows(home, project)
    with closing(connect(home / ".codex")) as connection:
        connection.execute("UPDATE threads SET cwd = ?", (rf"\\?\{project}",))
    return EXPECTED


@pytest.mark.parametrize(
    "name",
    ["agent-homes", *(path.name for path in MORE_HOMES.iterdir() if "four" not in path.name)],
)
def test_sessions_are_listed_found_and_renamed(name, home, project, install_program):
    expected = install(name, home, project)
    stand_in = Path(__file__).parents[1] / "support/codex_stand_in.py"
    install_program("codex", stand_in.read_text("utf-8"), "works")
    shelf = Shelf(project)
    rows = shelf.rows(Filters())
    assert rows.keys() == {each["id"] for each in expected}
    for each in expected:
        row = rows[each["id"]]
        assert (row["agent"], row.get("title")) == (each["agent"], each["title"])
        assert row["firstPrompt"].split() == each["firstPrompt"].split()
        assert row["cwd"] == str(project)

    for agent, each in {each["agent"]: each for each in expected}.items():
        session = shelf.open().find(each["id"])
        is_local = agent in ("vscode", "cline", "cursor", "antigravity")
        assert shelf.rename(session, NAME)["held"] is is_local
        assert shelf.rows(query="结账 zoë")[session.id]["title"] == NAME
        if "resume" in rows[session.id]:
            assert shelf.call("resume", session)["cwd"] == str(project)
    assert shelf.problems == []
