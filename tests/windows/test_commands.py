import json
import os
import subprocess
import tomllib

import pytest

from tests.support.claude import ClaudeSession
from tests.support.qwen import QwenSession, assert_whole, titles

pytestmark = pytest.mark.windows

CHINESE = "排查手机结账页面加载缓慢"


def succeeded(result):
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_piped_text_is_utf8(cli, project):
    session = QwenSession(project).talk(CHINESE).title(CHINESE)
    for command in (["list"], ["find", "结账"], ["show", session.id], ["export", session.id]):
        assert CHINESE in succeeded(cli(*command))
    assert succeeded(cli("current", env={"QWEN_CODE_SESSION_ID": session.id})) == f"{CHINESE}\n"
    assert CHINESE in cli("list", "--since", CHINESE).stderr


@pytest.mark.parametrize("command", ["list", "show", "current"])
def test_closed_pipe_ends_a_command_quietly(cli, project, command):
    session = QwenSession(project).talk(reply="A long reply.\n" * 20_000)
    succeeded(cli("list"))
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        ["title-lsp", command, *[session.id] * (command == "show")],
        cwd=project,
        env={**os.environ, "QWEN_CODE_SESSION_ID": session.id},
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_setup_saves_a_model_that_titles_and_undo_takes_that_back(cli, project, home, model):
    config = home / "title-lsp/config.toml"
    config.parent.mkdir()
    config.write_bytes("\ufeff# 我的\r\nkeep = 'none'\r\n".encode())
    succeeded(cli("setup", "--model", "compatible:scripted", "--base-url", model.url))
    saved = config.read_bytes().decode("utf-8-sig")
    assert tomllib.loads(saved) == {"keep": "none", **model.settings}
    assert saved.startswith("# 我的\r\n")

    session = QwenSession(project).talk()
    modified = session.path.stat().st_mtime
    assert cli("title", "--yes").returncode == 0
    assert cli("rename", session.id, CHINESE).stdout == f"{CHINESE}\n"
    assert cli("undo").returncode == 0
    guess = "Fix coupon rounding in cart total"
    assert [title["customTitle"] for title in titles(session.path)] == [guess, CHINESE, guess]
    assert b"\r" not in session.path.read_bytes()
    assert session.path.stat().st_mtime == pytest.approx(modified, abs=1e-5)
    assert_whole(session.path)


def test_pinned_session_is_put_back_and_resumed_by_the_agent_on_path(
    cli, project, home, install_program
):
    session = ClaudeSession(rf"\\?\{project}").talk()
    data = session.path.read_bytes()
    succeeded(cli("pin", session.id))
    session.path.unlink()
    (project / "claude.cmd").write_text("@echo the project's own\n")
    assert "claude is not on PATH" in cli("resume", session.id).stderr

    script = "import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]])); sys.exit(7)"
    install_program("claude", script)
    path = {"PATH": f".;;{os.environ['PATH']}"}
    resumed = cli("resume", session.id, "--", "two words", env=path)
    assert json.loads(resumed.stdout) == [str(project), "--resume", session.id, "two words"]
    assert resumed.returncode == 7
    assert session.path.read_bytes().startswith(data)


def test_export_keeps_the_line_ends_of_what_was_said(project):
    session = QwenSession(project).talk("One\r\nTwo")
    exported = subprocess.check_output(["title-lsp", "export", session.id], cwd=project)
    assert b"Two" in exported
    assert b"\r\r" not in exported


def test_doctor_finds_nothing_wrong(cli, project):
    QwenSession(project).talk()
    assert "Qwen Code" in succeeded(cli("doctor", "--model", "builtin"))
