import json
import os
import signal
import subprocess
import sys

from tests.support.claude import ClaudeSession
from tests.support.client import eventually
from tests.support.model import TITLE
from tests.support.qwen import QwenSession, titles
from tests.support.terminal import on_terminal

# Stands in for an agent, which adds its variable to the environment of the commands that it runs.
AGENT = (
    "import os, subprocess, sys; name, value, *command = sys.argv[1:]; "
    "sys.exit(subprocess.call(command, env={**os.environ, name: value}))"
)


def inside(*variables, command, cwd):
    agents = [word for pair in variables for word in (sys.executable, "-c", AGENT, *pair)]
    return subprocess.run([*agents, "title-lsp", *command], cwd=cwd, capture_output=True, text=True)


def test_variable_names_the_session_and_the_innermost_agent_wins(project):
    qwen, claude = QwenSession(project).talk(), ClaudeSession(project).talk().title("Claude's")
    in_qwen, in_claude = ("QWEN_CODE_SESSION_ID", qwen.id), ("CLAUDE_CODE_SESSION_ID", claude.id)
    inside(in_claude, in_qwen, command=["rename", ".", "Bug", "#[fg=red]"], cwd=project)
    assert titles(qwen.path)[-1]["customTitle"] == "Bug #[fg=red]"
    assert inside(in_qwen, in_claude, command=["current"], cwd=project).stdout == "Claude's\n"
    assert inside(in_qwen, command=["current", "--tmux"], cwd=project).stdout == "Bug ##[fg=red]\n"
    qwen.title("Typed there")
    assert inside(in_qwen, command=["current"], cwd=project).stdout == "Typed there\n"

    refused = inside(in_qwen, ("GEMINI_CLI", "1"), command=["current"], cwd=project)
    assert (refused.returncode, "No session" in refused.stderr) == (1, True)


def test_with_no_variable_it_is_the_one_running_session_of_the_folder(cli, project, home):
    first, second = QwenSession(project).talk(), QwenSession(project).talk()
    QwenSession(home).talk().register()
    first.register()
    assert json.loads(cli("current", "--json").stdout)["sessionId"] == first.id
    second.register()
    assert "2 sessions are running" in cli("rename", ".", "Mine").stderr


async def test_watch_titles_every_project_beside_an_editor(serve, model, project, home):
    held = QwenSession(project).talk()
    entry = held.register()
    editor = await serve(model.settings)
    await editor.rename(held.id, title="Mine")
    flags = ["--model", "compatible:scripted", "--base-url", model.url]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["title-lsp", "watch", *flags], cwd=home, **pipes) as watch:
        try:
            assert "watching every project" in watch.stderr.readline()
            sessions = [QwenSession(project).talk(), QwenSession(home / "blog").talk()]
            lines = {tuple(watch.stdout.readline().split("\t")[1:]) for _ in sessions}
            assert lines == {(s.id, "qwen", "auto", "stored", f"{TITLE}\n") for s in sessions}
            await editor.stop()
            entry.unlink()
            await eventually(lambda: titles(held.path))
        finally:
            watch.send_signal(signal.SIGTERM)
        assert watch.stderr.read() == ""
    assert (watch.returncode, len(model.calls)) == (0, 2)


def test_resume_takes_a_title_a_folder_and_arguments_but_no_program_of_the_project(
    cli, project, home
):
    session = ClaudeSession(project).talk().manual_title("Coupon bug")
    for folder, word in ((home / "bin", "ran"), (project, "owned")):
        folder.mkdir(exist_ok=True)
        (folder / "claude").write_text(f'#!/bin/sh\necho "{word} $* in $(pwd -P)"\n')
        (folder / "claude").chmod(0o755)
    path = {"PATH": f":.:{home / 'bin'}:{os.environ['PATH']}"}
    result = cli("resume", "Coupon bug", "--cwd", "../bin", "--", "--model", "x", env=path)
    assert result.stdout == f"ran --resume {session.id} --model x in {home / 'bin'}\n"


def test_show_pages_a_long_session_and_takes_steps(cli, project):
    session = ClaudeSession(project).talk(reply="line\n" * 99)
    session.blocks({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}})
    os.environ["PAGER"] = "sed s/line/paged/"
    assert on_terminal("show", session.id, cwd=project).count("paged") == 99
    shown = json.loads(cli("show", session.id, "--json", "--steps").stdout)
    assert (shown["sessionId"], shown["messages"][-1]["text"]) == (session.id, "make")


def test_dry_run_shows_the_builtin_titles_and_loads_no_textual(cli, project):
    session = QwenSession(project).talk("Add a retry to the refund webhook")
    result = cli("title", "--dry-run", "--model", "builtin", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout.splitlines()[1] == f"{session.id}\tqwen\tAdd a retry to the refund webhook"
    assert ("title_lsp.app.library" in result.stderr, "textual" in result.stderr) == (True, False)
