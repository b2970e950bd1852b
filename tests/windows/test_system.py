"""Paths, files and processes, where Windows has rules of its own."""

import os
import time
from pathlib import Path

import pytest

from tests.support.homes import install_home
from tests.support.library import Shelf
from tests.support.qwen import QwenSession, titles
from title_lsp.agents.host.processes import is_alive
from title_lsp.agents.parsing.transcript import Transcript
from title_lsp.app.sessions.filters import Filters
from title_lsp.system.files import open_regular
from title_lsp.system.programs import find_program
from title_lsp.workspace import Workspace

pytestmark = pytest.mark.windows

WAITS = "import sys; print(flush=True); sys.stdin.read()"


def spellings(folder):
    return [str(folder), str(folder).swapcase(), folder.as_posix(), rf"\\?\{folder}"]


def test_every_spelling_of_a_folder_is_the_same_workspace(project, home):
    inside = {QwenSession(each).talk().id for each in spellings(project / "cart")}
    QwenSession(rf"\\?\{project}ping").talk()
    for each in spellings(project):
        assert Shelf(each).rows(Filters()).keys() == inside
        assert Shelf().rows(Filters("all", folder=each)).keys() == inside
        assert Workspace([each]).titles_unasked(str(project))
    for each in spellings(home):
        assert not Workspace([each]).titles_unasked(str(project))
    assert Workspace([r"\\server\share\shop"]).holds(r"\\?\UNC\server\share\shop\cart")


def test_databases_open_on_a_path_that_starts_with_two_backslashes(home, project):
    """To SQLite, a share's server and this question mark would be the host of a URI."""
    os.environ["TITLE_LSP_HOME"] = rf"\\?\{home}\100% #1"
    expected = install_home(home / "work", "opencode")
    shelf = Shelf(project, homes={"opencode": [rf"\\?\{home}\work\.local\share\opencode"]})
    assert shelf.rows().keys() == {each["id"] for each in expected}
    assert shelf.rename(shelf.open().find(expected[0]["id"]), "Mine")["held"] is False


def test_damaged_index_is_replaced(project, home):
    session = QwenSession(project).talk()
    (index := home / "title-lsp/cache/index-v3.db").parent.mkdir(parents=True)
    index.write_bytes(b"damage" * 10_000)
    assert list(Shelf(project).rows()) == [session.id]
    assert index.read_bytes().startswith(b"SQLite")


def test_running_qwen_is_seen_however_its_folder_is_spelt(project, home, start_python):
    sessions = [QwenSession(each, version="0.15.10").talk() for each in spellings(project)]
    (home / "qwen.py").write_text(WAITS)
    qwen = start_python(home / "qwen.py", cwd=project.drive.lower() + str(project)[2:])
    shelf = Shelf(project)
    for session in sessions:
        assert f"process {qwen.pid}" in shelf.rename(session, "Mine")["heldReason"]
        assert titles(session.path) == []
    qwen.communicate()
    shelf.open()
    assert [titles(session.path)[-1]["customTitle"] for session in sessions] == ["Mine"] * 4


def test_process_is_alive_until_it_ends_unless_its_pid_was_reused(home, start_python):
    process = start_python("-c", WAITS)
    (entry := home / "entry.json").touch()
    assert is_alive(process.pid, named_in=entry)
    os.utime(entry, (time.time() - 3600,) * 2)
    assert not is_alive(process.pid, named_in=entry)
    assert is_alive(process.pid)
    process.communicate()
    assert not is_alive(process.pid)


def test_only_what_windows_can_start_is_a_program(home, project, monkeypatch):
    monkeypatch.chdir(project)
    os.environ["PATHEXT"] = ".JS;.EXE;.CMD"
    os.environ["PATH"] = rf';.;{project.drive};{str(project)[2:]};"{home}\bin"'
    for path in ("shop/qwen.exe", "bin/qwen", "bin/qwen.js"):
        (home / path).touch()
    assert find_program("qwen") is None
    (home / "bin/qwen.cmd").touch()
    for name in ("qwen", "qwen.cmd"):
        assert Path(find_program(name)) == home / "bin/qwen.cmd"


def test_append_overwrites_no_record_that_the_agent_adds_at_that_moment(project):
    import _winapi
    import msvcrt

    session = QwenSession(project).user()
    with open(session.path, "ab", buffering=0, opener=open_regular) as file:
        # The C library's append is these two steps, and the agent comes between them.
        file.seek(0, os.SEEK_END)
        data = session.assistant().path.read_bytes()
        _winapi.WriteFile(msvcrt.get_osfhandle(file.fileno()), b"ours\n")
    assert session.path.read_bytes() == data + b"ours\n"


def test_agent_can_move_a_file_that_is_being_read(project):
    session = QwenSession(project).talk()
    with Transcript(session.path) as transcript:
        session.path.rename(session.path.with_suffix(".old"))
        assert transcript.read(0, 1) == b"{"
