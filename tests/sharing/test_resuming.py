import os
import shutil
import subprocess

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.library import failure_of


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True)


@pytest.fixture
def repository(project):
    git(project, "init", "--quiet")
    git(project, "commit", "--quiet", "--allow-empty", "-m", "Start")
    return project


@pytest.mark.parametrize("place", ["shop/packages/old", "other/old"])
def test_a_folder_that_is_gone_is_never_replaced_unasked(shelf, home, repository, place):
    session = ClaudeSession(home / place).talk()
    for use_case, arguments in ("resume", ()), ("continue_in", ("codex",)):
        failure = failure_of(shelf.call, use_case, session, *arguments)
        assert (failure.reason, failure.remedy) == ("cannot_resume", "choose_folder")
        assert shelf.call(use_case, session, *arguments, str(home))["cwd"] == str(home)


@pytest.mark.parametrize("place", ["shop-fix", "shop/.claude/worktrees/fix"])
def test_a_removed_worktree_resumes_in_its_repository(shelf, home, repository, place):
    git(repository, "worktree", "add", "--quiet", home / place)
    session = ClaudeSession(home / place).talk()
    shelf.open()
    git(repository, "worktree", "remove", home / place)
    plan = shelf.call("resume", session)
    assert plan["cwd"] == str(repository)
    assert "is gone" in plan["note"]


def test_the_command_asks_on_a_terminal_and_fails_in_a_pipe(cli, home, project, stand_in):
    calls, session = stand_in("claude"), ClaudeSession(home / "gone").talk()
    piped = cli("resume", session.id, stdin="\n")
    assert (piped.returncode, calls()) == (1, [])
    assert "--cwd" in piped.stderr

    ours, theirs = os.openpty()
    os.write(ours, b"nowhere\n\n")
    command = [shutil.which("title-lsp"), "resume", session.id]
    subprocess.run(command, cwd=project, stdin=theirs, stdout=theirs, timeout=60, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours), os.close(theirs)
    assert "nowhere is not a folder" in shown
    assert calls() == [[str(project), "--resume", session.id]]


async def test_fork_uses_the_agents_own(cli, serve, project, stand_in):
    calls, session = stand_in("claude"), ClaudeSession(project).talk()
    assert cli("resume", session.id, "--fork").returncode == 0
    assert calls() == [[str(project), "--resume", session.id, "--fork-session"]]
    thread, client = CodexSession(project).talk(), await serve()
    plan = await client.request("session/resume", sessionId=thread.id, fork=True)
    assert plan["argv"] == ["codex", "fork", thread.id]


def test_a_kept_copy_can_be_forked_and_continued(shelf, project):
    session = ClaudeSession(project).talk("Fix the cart total")
    shelf.call("mark", session, pinned=True)
    session.path.unlink()
    assert shelf.row(session)["can"] == ["resume", "fork", "continue"]
    assert "Fix the cart total" in shelf.call("continue_in", session, "codex")["argv"][-1]
    assert not session.path.exists()
    assert shelf.call("resume", session, fork=True)["argv"][-1] == "--fork-session"
    assert session.path.exists()
