import time

import pytest

from tests.support.claude import ClaudeSession
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors


def test_resume_keeps_one_named_terminal_that_outlasts_a_failure(code, home, qwen_starts):
    folder = home / "a b; $(echo c)"
    folder.mkdir()
    session = QwenSession(folder).talk().title("Coupons")
    code.chat.configure(resumeArgs={"qwen": ["--note", "$(echo d) 'e"]})
    code.search("coupons")
    code.choose("None here. Show 1 session in other projects")
    code.choices.filter(has_text="Coupons").hover()
    press(code.picker, "Resume session")
    expect(code.terminal).to_contain_text("The agent is open.")
    start = {"args": ["--resume", session.id, "--note", "$(echo d) 'e"], "cwd": str(folder)}
    assert qwen_starts() == [start]
    assert code.chat.call("terminals") == ["Coupons"]

    # VS Code stores a new terminal half a second late, and raises no event when it has.
    time.sleep(3)
    code.reload()
    until(lambda: code.chat.call("terminals") == ["Coupons"])
    expect(code.terminal).to_be_visible()
    code.chat.execute("workbench.action.closePanel")
    code.search("coupons")
    code.choose("None here. Show 1 session in other projects")
    code.choose("Coupons")
    press(code.reader, "Resume")
    code.terminal.click(force=True)
    assert code.chat.call("terminals") == ["Coupons"]

    code.keyboard.type("Not signed in.\n")
    expect(code.terminal).to_contain_text("The agent ended with code 1.")
    expect(code.terminal).to_contain_text("Not signed in.")
    code.keyboard.press("Enter")
    until(lambda: qwen_starts() == [start, start])


def test_resume_asks_first_if_the_session_is_running(code, qwen_starts):
    QwenSession(code.folder).talk().title("Coupons").register()
    expect(code.row("Coupons")).to_contain_text("running")
    for answer in ("Cancel", "Resume"):
        code.use_row_action("Coupons", "Resume session")
        expect(code.dialog).to_contain_text("“Coupons” is running in Qwen Code.")
        press(code.dialog, answer)
    expect(code.terminal).to_contain_text("The agent is open.")
    assert len(qwen_starts()) == 1


@pytest.mark.parametrize("place", ["row", "reader", "search"])
def test_a_deleted_session_is_resumed_from_its_kept_copy(code, qwen_starts, place):
    session = QwenSession(code.folder).talk().title("Coupons")
    code.use_row_menu("Coupons", "Pin session")
    expect(code.notification("Pinned “Coupons”.")).to_be_visible()
    code.clear_notifications()
    transcript = session.path.read_bytes()
    session.path.unlink()
    expect(code.row("Coupons")).to_contain_text("kept")
    if place == "row":
        code.use_row_action("Coupons", "Resume session")
    elif place == "reader":
        code.row("Coupons").click()
        press(code.reader, "Resume")
    else:
        code.search("coupons")
        code.choices.filter(has_text="Coupons").hover()
        press(code.picker, "Resume session")
    assert until(qwen_starts)[0]["args"] == ["--resume", session.id]
    assert session.path.read_bytes() == transcript


def test_a_fork_and_a_hand_over_start_the_agent_with_no_shell(code, home, qwen_starts):
    hostile = f"Fix $(touch {home}/ran) and `id` in ${{env:HOME}}"
    source = ClaudeSession(code.folder).talk(hostile).manual_title("Of Claude")
    forked = QwenSession(code.folder).talk().title("Of Qwen")
    code.use_row_menu("Of Qwen", "Fork session")
    assert until(qwen_starts)[0]["args"] == ["--resume", forked.id, "--fork-session"]

    code.row("Of Claude").click()
    press(code.reader, "Continue in…")
    expect(code.choice_labels).to_have_text(["Qwen Code"])
    code.choose("Qwen Code")
    start = until(lambda: qwen_starts()[1:])[0]
    assert start["cwd"] == str(code.folder)
    for text in (source.id, "$(touch", r"`id` in $\{env:HOME}"):
        assert text in start["args"][-1]
    assert code.chat.call("terminals") == ["Fork: Of Qwen", "Qwen Code: Of Claude"]
    assert code.host.parents_of("qwen") == {"node"}
    assert not (home / "ran").exists()


def test_resume_asks_for_a_folder_when_the_sessions_is_gone(code, home, qwen_starts):
    ClaudeSession(home / "gone").talk().manual_title("Coupons")
    claude = code.host.programs / "claude"
    claude.symlink_to(code.host.programs / "qwen")
    try:
        code.run("Show all projects")
        code.use_row_action("gone › Coupons", "Resume session")
        expect(code.picker).to_contain_text("Choose a folder for “Coupons”")
        expect(code.choice_labels).to_have_text(["shop", "Another folder…"])
        assert qwen_starts() == []
        code.choose("shop")
        assert until(qwen_starts)[0]["cwd"] == str(code.folder)
    finally:
        claude.unlink()


def test_resume_never_runs_a_program_from_the_project(code, home):
    project = home / "cloned"
    project.mkdir()
    for name in ("qwen", "node"):
        (project / name).write_text(f"#!/bin/sh\n: > '{home}/ran'\n")
        (project / name).chmod(0o755)
    QwenSession(project).talk().title("Coupons")
    code.run("Show all projects")
    code.use_row_action("cloned › Coupons", "Resume session")
    expect(code.notification("qwen is not on PATH. Install Qwen Code")).to_be_visible()

    agent = code.host.programs / "qwen"
    agent.write_text("#!/usr/bin/env node\n")
    agent.chmod(0o755)
    try:
        code.use_row_action("cloned › Coupons", "Resume session")
        expect(code.terminal).to_contain_text("The agent ended with code 127.")
    finally:
        agent.unlink()
    assert not (home / "ran").exists()
