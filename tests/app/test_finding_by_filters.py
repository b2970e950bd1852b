import shutil
from datetime import UTC, datetime, timedelta

from tests.support.claude import ClaudeSession
from tests.support.client import reason
from tests.support.gemini import GeminiSession
from tests.support.homes import install_home
from tests.support.library import Shelf, failure_of
from tests.support.qwen import QwenSession
from title_lsp.app.sessions.filters import Filters


def test_filters_and_their_words(shelf, project, home):
    lately = (datetime.now(UTC) - timedelta(days=3)).isoformat()
    old = QwenSession(project, time="2020-03-02T23:00:00Z").talk()
    recent = QwenSession(home / "Billing/api", time=lately).talk()
    headless = QwenSession(project, headless=True).talk()
    claude = ClaudeSession(project).talk()
    cases = [
        ({"agents": []}, []),
        ({"agents": ["nope"]}, []),
        ({"agents": ["claude"]}, [claude]),
        ({"folder": "billing"}, [recent]),
        ({"folder": str(home / "Billing")}, [recent]),
        ({"folder": str(home / "Bill")}, []),
        ({"branch": "main", "headless": False}, [claude, recent, old]),
        ({"branch": "mai"}, []),
        ({"since": "2w", "until": "yesterday"}, [recent]),
        ({"since": "2020-03-02", "until": "2020-03-02"}, [old]),
        ({"until": "2020-03-02T23:30+01:00"}, []),
    ]
    for given, expected in cases:
        assert list(shelf.rows(Filters("all", **given))) == [each.id for each in expected], given
    assert failure_of(shelf.rows, Filters(since="soon")).reason == "invalid_params"

    library = shelf.open()
    for query, expected in {
        "agent:claude coupon": [claude],
        "in:billing since:2w": [recent],
        "agent:qwen since:20 branch:": [headless, old],
        '"agent:claude"': [],
    }.items():
        rows = library.search(Filters(), query, filter_words=True)["sessions"]
        assert [row["sessionId"] for row in rows] == [each.id for each in expected], query


async def test_one_id_in_two_agents_is_two_sessions(serve, cli, project):
    qwen, claude = (
        QwenSession(project).talk("From Qwen"),
        ClaudeSession(project).talk("From Claude"),
    )
    claude.path.rename(claude.path.with_name(qwen.path.name))
    client = await serve()
    await client.rename(qwen.id, agent="qwen", title="Mine")
    rows = sorted((await client.page())["sessions"], key=lambda row: row["agent"])
    assert [(row["agent"], row.get("title")) for row in rows] == [
        ("claude", None),
        ("qwen", "Mine"),
    ]
    assert await client.request("session/get", sessionId=qwen.id, agent="qwen") == rows[1]
    assert await reason(client.request("session/get", sessionId=qwen.id, agent="pi")) == "not_found"
    assert await client.rows(agents=[]) == await client.rows(agents=["nope"]) == {}
    assert f"claude:{qwen.id}" in cli("show", qwen.id).stderr
    assert "From Qwen" in cli("show", f"qwen:{qwen.id[:6]}").stdout


def test_pages_of_entries_start_anywhere_and_follow_the_session(shelf, project):
    session = ClaudeSession(project).user("Run it")
    call = {
        "type": "tool_use",
        "id": "t",
        "name": "Bash",
        "input": {"command": "TOKEN=hunter2hunter2 make"},
    }
    session.blocks(call).assistant("Ran")
    library = shelf.open()
    handle = library.find(session.id)

    def read(*page):
        result = library.read(handle, *page)
        return [(m["entry"], m["text"]) for m in result["messages"]], result.get("nextCursor")

    assert read(1, None) == ([(0, "Run it")], "2")
    assert read(1, None, 1, True) == ([(1, "TOKEN=[secret] make")], "2")
    session.user("Again")
    assert read(9, "2") == ([(2, "Ran"), (3, "Again")], None)


def test_second_home_is_listed_and_resumed_in(project, home):
    session = ClaudeSession(project, base=home / ".claude-work").talk()
    assert Shelf().rows() == {}
    shelf = Shelf(homes={"claude": ["~/.claude-work"]}, resumeArgs={"claude": ["--verbose"]})
    assert shelf.call("resume", session) == {
        "argv": ["claude", "--resume", session.id, "--verbose"],
        "cwd": str(project),
        "env": {"CLAUDE_CONFIG_DIR": str(home / ".claude-work")},
    }


def test_folder_that_is_gone_or_unsafe(shelf, project):
    (folder := project / "a/b").mkdir(parents=True)
    gone, hostile = (
        ClaudeSession(folder).talk(),
        ClaudeSession(project / "x\x1b]0;owned\x07y").talk(),
    )
    gemini = GeminiSession(folder).talk()
    shutil.rmtree(project / "a")
    assert "as a new session" in shelf.call("resume", gemini, str(project))["note"]
    assert failure_of(shelf.call, "resume", gone).remedy == "choose_folder"
    assert shelf.call("resume", gone, str(project))["cwd"] == str(project)
    assert failure_of(shelf.call, "resume", gone, str(folder)).reason == "cannot_resume"
    assert shelf.row(hostile)["cwd"] == str(project / "xy")
    assert "\\x1b" not in repr([shelf.row(hostile), failure_of(shelf.call, "resume", hostile)])


def test_note_warns_that_opencode_needs_its_folder(shelf, home, project):
    session_id = install_home(home, "opencode")[0]["id"]
    library = shelf.open()
    plan = library.resume(library.find(session_id), str(project))
    assert "needs its folder" in plan["note"]
