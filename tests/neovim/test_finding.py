"""Rewording, filters, and the way from a file, a line or a day to a session."""

import subprocess

import pytest

from tests.neovim.editor import PREVIEW
from tests.support.claude import ClaudeSession
from tests.support.model import WORDINGS, failing
from tests.support.qwen import QwenSession
from tests.support.transcripts import now

pytestmark = pytest.mark.editors


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True)


def use_tool(session, name, arguments, output):
    call = f"toolu_{name}"
    session.blocks({"type": "tool_use", "id": call, "name": name, "input": arguments})
    result = {"type": "tool_result", "tool_use_id": call, "content": output}
    session.add(type="user", message={"role": "user", "content": [result]})


def wait_for_next_millisecond():
    """Sessions that end in the same one have no order."""
    started = now()
    while now() == started:
        pass


@pytest.fixture
def commit(project):
    """Two sessions changed cart.py, and one of them committed it. Gives the hash."""
    path = project / "cart.py"
    path.write_text("total = 1\n")
    git(project, "init", "-q", "-b", "main")
    git(project, "add", ".")
    output = git(project, "commit", "-m", "Round once")
    for title in ("Committer", "Editor"):
        session = ClaudeSession(project).user().manual_title(title)
        use_tool(session, "Write", {"file_path": str(path), "content": "total = 1"}, "Done")
        if title == "Committer":
            use_tool(session, "Bash", {"command": 'git commit -m "Round once"'}, output)
        wait_for_next_millisecond()
    QwenSession(project).talk("What does cart.py do?").title("Reader")
    return git(project, "rev-parse", "HEAD").strip()


def labels(menu):
    return [line.split("  ")[0] for line in menu["lines"]]


def test_the_sessions_of_a_file_and_of_a_line(commit, nvim):
    nvim.command("TitleLsp line")
    nvim.notice("This buffer is not a file.")
    nvim.command("edit cart.py")
    nvim.command("TitleLsp file")
    assert labels(nvim.menu()) == ["Editor", "Committer"]

    nvim.keys("Ounsaved = 2<Esc>")
    nvim.command("TitleLsp line")
    assert labels(nvim.menu()) == ["Editor", "Committer"]
    nvim.shows("This line is not committed yet.")
    nvim.choose(None)
    nvim.command("2TitleLsp line")
    nvim.notice(f"This session made commit {commit[:7]}.")
    assert nvim.winbar(PREVIEW).strip() == "Committer"


def test_filters_and_their_hints(commit, nvim):
    nvim.command("TitleLsp")
    for query, found in {
        f"commit:{commit}": ["Committer"],
        "file:cart.py": ["Editor", "Committer"],
        "is:short": ["Reader"],
    }.items():
        nvim.keys(f"s{query}<CR>")
        nvim.until(lambda found=found: nvim.labels() == found)
    nvim.keys("ssince:3decades<CR>")
    nvim.until(lambda: "is not a date" in nvim.screen())
    assert len(nvim.labels()) == 3


def test_a_recap_lists_the_work_and_opens_a_session(commit, nvim):
    nvim.command("TitleLsp recap yesterday")
    nvim.notice("No session here in that time.")
    nvim.command("TitleLsp recap")
    lines = nvim.until(lambda: nvim.lua("Observed.lines('title-lsp-recap')"))
    assert [line.strip() for line in lines[1:]] == [
        "shop",
        "Reader  qwen · 1 turn · main",
        "Editor  claude · 1 turn · main",
        "changed cart.py",
        "Committer  claude · 1 turn · main",
        f"commit {commit[:7]} Round once",
        "changed cart.py",
    ]
    nvim.keys("G<CR>")
    nvim.until(nvim.preview)
    assert nvim.winbar(PREVIEW).strip() == "Committer"
    nvim.keys("q")
    assert nvim.winbar("title-lsp-recap").strip() == "Recap of this folder: the last seven days"
    nvim.command("TitleLsp recap today")
    nvim.until(lambda: "Recap of this folder: today" in nvim.screen())


@pytest.fixture
def vague(project, model, nvim):
    QwenSession(project).talk("We get an authentication error", "Fixed.").title("Login")
    nvim.setup(settings=model.settings)


def test_rewording_is_offered_can_be_cancelled_and_shows_its_wordings(vague, model, nvim):
    nvim.open_on("Login")
    nvim.keys("ssignin broken<CR>")
    nvim.shows("gs: search in other words")
    assert model.calls == []

    model.holding = True
    nvim.keys("gs")
    nvim.shows("Asking the model for other words… x: cancel.")
    call = model.wait_for_call()
    nvim.keys("x")
    assert call.hung_up.wait(60)
    nvim.shows("gs: search in other words")

    model.release_all()
    model.script = [failing(400, "the model is on fire")] * 4
    nvim.keys("gs")
    nvim.shows("The query was not reworded.")
    model.script, calls = [], len(model.calls)
    nvim.keys("gs")
    nvim.shows(" · ".join(WORDINGS))
    nvim.keys("<CR>")
    nvim.until(lambda: nvim.lua("vim.fn.expand('<cword>')") == "authentication")
    nvim.command("TitleLsp rename Still found")
    nvim.row("Still found")
    assert len(model.calls) == calls + 1


def test_the_plain_menu_rewords_on_request(vague, nvim):
    nvim.command("TitleLsp search signin broken")
    nvim.notice(":TitleLsp search --reword: search in other words")
    nvim.command("TitleLsp search --reword signin broken")
    assert labels(nvim.menu()) == ["Login"]
    nvim.shows(" · ".join(WORDINGS))
