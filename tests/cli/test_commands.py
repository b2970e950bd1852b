import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.support.model import TITLE, failing, titled
from tests.support.qwen import QwenSession, titles
from tests.support.terminal import on_terminal, unstyled


@pytest.fixture
def session(project):
    return QwenSession(project).talk()


@pytest.fixture
def flags(model):
    return ["--model", "compatible:scripted", "--base-url", model.url]


def test_rename_takes_the_whole_grammar(cli, session, model, flags):
    model.script = [titled(), titled("coupon-rounding")]
    for arguments in (["Billing", "spike"], ["--auto", *flags], flags, ["--", "--model", "x"]):
        assert cli("rename", session.id[:6], *arguments).returncode == 0
    assert [tuple(title.values()) for title in titles(session.path)] == [
        ("Billing spike", "manual"),
        (TITLE, "auto"),
        ("coupon-rounding", "manual"),
        ("--model x", "manual"),
    ]
    assert cli("rename", session.id, "--force").returncode == 2
    result = cli("rename", session.id, "--auto")
    assert (result.returncode, "fastModel" in result.stderr) == (1, True)


def test_held_rename_says_why_and_the_next_command_delivers_it(cli, session):
    entry = session.register()
    assert "Qwen Code has the session open" in cli("rename", session.id, "Mine").stdout
    entry.unlink()
    [row] = json.loads(cli("list", "--json").stdout)["sessions"]
    assert (row["title"], row["held"], len(titles(session.path))) == ("Mine", False, 1)


async def test_id_is_any_unique_prefix(cli, serve):
    client = await serve()
    for name in ("chat", "chat-1", "chat-22"):
        await client.turn(name, [{"role": "user", "text": f"I am {name}."}])
    assert "I am chat." in cli("show", "chat").stdout
    assert "I am chat-22." in cli("show", "chat-2").stdout
    ambiguous = cli("show", "chat-")
    assert (ambiguous.returncode, "chat-22" in ambiguous.stderr) == (1, True)
    for missing in ("%", "", "nobody"):
        assert "There is no session" in cli("show", missing).stderr


def test_title_asks_first(cli, session, model, flags, project):
    QwenSession(project).talk()
    assert cli("title", "--dry-run").stdout.startswith("2 sessions")
    for answer in ("", "n\n"):
        declined = cli("title", *flags, stdin=answer)
        assert (declined.returncode, model.calls) == (1, [])
    for named in ("2 sessions", model.url.split("/")[2], "Qwen Code"):
        assert named in declined.stdout

    assert "Titled 1 of 1" in cli("title", "--yes", "--limit", "1", *flags).stdout
    screen = unstyled(on_terminal("title", *flags, cwd=project, typed="y\n"))
    assert "━ 1/1" in screen
    assert len(titles(session.path)) == 1


def test_title_with_builtin_changes_no_file_and_redo_upgrades(cli, session, flags):
    assert "No agent's files" in cli("title", "--yes", "--model", "builtin").stdout
    assert titles(session.path) == []
    cli("title", "--yes", "--redo", *flags)
    assert titles(session.path) == [{"customTitle": TITLE, "titleSource": "auto"}]


def test_title_fails_with_the_reason(cli, session, model, flags):
    model.default = failing(401)
    result = cli("title", "--yes", *flags)
    assert (result.returncode, "401" in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr


def test_ctrl_c_closes_the_socket_and_writes_nothing(session, model, flags, project):
    model.holding = True
    command = ["title-lsp", "title", "--yes", *flags]
    with subprocess.Popen(
        command,
        cwd=project,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        call = model.wait_for_call()
        running.send_signal(signal.SIGINT)
        assert running.stderr.read().strip() == "title-lsp: Cancelled."
    assert call.hung_up.wait(60)
    assert (running.returncode, titles(session.path)) == (1, [])


def test_resume_runs_the_agent_in_the_sessions_folder(cli, home):
    folder = home / "a $(touch owned); b"
    folder.mkdir()
    session = QwenSession(folder).talk()
    assert (
        "not on PATH"
        in cli("resume", session.id, env={"PATH": os.environ["PATH"].split(":")[0]}).stderr
    )
    (home / "bin").mkdir()
    (home / "bin/qwen").write_text('#!/bin/sh\necho "ran $* in $(pwd -P)"\nexit 7\n')
    (home / "bin/qwen").chmod(0o755)
    os.environ["PATH"] = f"{home / 'bin'}:{os.environ['PATH']}"
    ran = f"ran --resume {session.id} in {folder}\n"
    result = cli("resume", session.id[:8])
    assert (result.stdout, result.returncode) == (ran, 7)

    session.register()
    assert ran not in cli("resume", session.id, stdin="n\n").stdout
    assert ran in cli("resume", session.id, stdin="y\n").stdout
    shutil.rmtree(folder)
    assert "is gone" in cli("resume", session.id, stdin="y\n").stderr


@pytest.mark.parametrize("rest", ["me:hunter2?x@127.0.0.1:9/v1", "127.0.0.1:9/v1?key=a@hunter2"])
def test_doctor_shows_no_part_of_a_key_in_an_odd_url(cli, rest):
    settings = {"TITLE_LSP_FAST_MODEL": "compatible:m", "TITLE_LSP_BASE_URL": f"http://{rest}"}
    result = cli("doctor", env=settings)
    assert "baseUrl" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


def test_doctor(cli, session, model, home):
    session.register()
    cli("rename", session.id, "Mine")
    config = home / "title-lsp/config.toml"
    url = model.url.replace("//", "//user:hunter2@")
    config.write_text(
        f'fastModel = "compatible:m"\nbaseUrl = "{url}"\nextraBody = {{k = "hunter2"}}'
    )
    result = cli("doctor", env={"TITLE_LSP_LANGUAGE": "English"})
    assert result.returncode == 0
    for line in (
        "Qwen Code (qwen): 1 session, 1 here",
        f'fastModel = "compatible:m"  ({config})',
        'language = "English"  (the environment)',
        "writeBack = true  (default)",
        "1 title, because Qwen Code has the session open",
        f"{session.id}  Mine",
        "answers a sample",
    ):
        assert line in result.stdout
    assert "hunter2" not in result.stdout

    model.default = failing(503)
    result = cli("doctor")
    assert (result.returncode, "does not answer" in result.stdout) == (1, True)


def test_demo_touches_nothing_of_the_users(session, project, home):
    before = sorted(home.rglob("*"))
    output = on_terminal("demo", cwd=project)
    assert unstyled(output).count("(auto)") == 4
    table = output.partition("The list")[2]
    assert table.count("\x1b[2m") == 3
    assert "Billing spike" in table
    assert sorted(home.rglob("*")) == before


def test_demo_with_a_model(cli, model, flags):
    model.default = lambda call: titled("优化结账页面的速度" if "结账" in call.user_text else TITLE)
    assert f"{TITLE} (auto)" in cli("demo", *flags).stdout
    model.default = failing(500, "out of order")
    result = cli("demo", *flags)
    assert (result.returncode, "out of order" in result.stderr) == (1, True)
