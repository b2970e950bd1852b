"""The sessions that the real opencode, Copilot CLI and pi recorded."""

import os
import subprocess
import sys

import pytest

from tests.support.homes import install_home
from tests.support.stores import stored
from title_lsp.agents.source import Changed
from title_lsp.session import Title

HOMES = ["opencode", "opencode2", "opencode-upgraded", "copilot", "pi"]
TOOLS_PROMPT = "Check that the tests folder exists and correct the readme."


def install(home, name):
    expected = install_home(home, name)
    return expected, stored(expected[0]["agent"])


@pytest.mark.parametrize("name", HOMES)
def test_sessions_are_read_as_they_were_recorded(home, name):
    expected, sessions = install(home, name)
    assert sessions.keys() == {each["id"] for each in expected}
    for each in expected:
        summary = (session := sessions[each["id"]]).summary
        source = each["titleSource"] if each["titleSourceOnDisk"] else None
        assert summary.title == (each["title"] and Title(each["title"], source))
        assert (summary.path, summary.cwd) == (str(home / each["file"]), each["cwd"])
        assert summary.interactive == (None if name == "pi" else each["interactive"])
        assert summary.created_at < summary.updated_at
        assert session.said[0] == ("user", each["firstPrompt"])
        text = str(session.said)
        for left_out in ("vendor text", "Search the repository", "history page filters", "# Shop"):
            assert left_out not in text


@pytest.mark.parametrize("name", HOMES)
def test_steps_lie_between_the_messages(home, name):
    [session] = [s for s in install(home, name)[1].values() if s.said[0][1] == TOOLS_PROMPT]
    roles, texts = zip(*session.said, strict=True)
    assert " ".join(roles) == "user command command error file error file file assistant command"
    assert [texts[n] for n in (1, 2, 9)] == ["git log --format=%s", "ls tests", "git branch"]
    assert texts[3].startswith("ls: cannot access 'tests'")
    assert [texts[n].split("/")[-1] for n in (4, 6)] == ["CONTRIBUTING.md", "README.md"]
    assert all(entry.time for entry in session.reading.entries)


@pytest.mark.parametrize("name", HOMES)
def test_title_is_written_and_cleared_and_nothing_else_changes(home, name):
    for session in install(home, name)[1].values():
        before = session
        for title in (Title('No: "#1", \\ zoë 🦭', "manual"), Title("2026", "auto"), None):
            session = session.retitle(title)
            assert session.said == before.said
            assert session.summary.updated_at == before.summary.updated_at
        session = session.retitle(Title("Typed meanwhile", None))
        with pytest.raises(Changed):
            session.source.titles.write(session.handle, Title("A guess", "auto"), None)
        assert session.read_on().summary.title.text == "Typed meanwhile"


@pytest.mark.parametrize(
    ("name", "folder", "argv", "variable", "value"),
    [
        (
            "opencode",
            ".local/share/opencode",
            "opencode --session {}",
            "XDG_DATA_HOME",
            ".local/share",
        ),
        ("copilot", ".copilot", "copilot --resume={}", "COPILOT_HOME", ".copilot"),
        ("pi", ".pi/agent", "pi --session {}", "PI_CODING_AGENT_DIR", ".pi/agent"),
    ],
)
def test_another_home_is_read_and_resumed_in(home, name, folder, argv, variable, value):
    work = home / "work #1?"
    session_id = install_home(work, name)[0]["id"]
    assert stored(name) == {}
    session = stored(name, work / folder)[session_id]
    launch = session.source.launch(session.handle, session.summary.cwd)
    assert launch.argv == argv.format(session_id).split()
    assert launch.env[variable] == str(work / value)

    os.environ[variable] = str(work / value)
    session = stored(name)[session_id]
    assert session.source.launch(session.handle, session.summary.cwd) == (launch.argv, {})


def test_agents_that_are_not_installed_load_no_library_and_leave_no_file(home):
    script = """if True:
        import sys
        from title_lsp.agents.table import open_sources
        for source in open_sources(["opencode", "copilot", "pi"], {}):
            survey = source.survey({}, None)
            assert source.watches() and not (survey.stale or survey.problems or source.running())
        print(*{"yaml", "psutil"} & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
    assert list(home.iterdir()) == []
