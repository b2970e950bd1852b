import json
import sys

import pytest

from tests.support.qwen import PROMPT, REPLY, QwenSession
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

STAND_IN = """\
import json, os, sys

with open({record!r}, "a") as file:
    print(json.dumps({{"args": sys.argv[1:], "cwd": os.getcwd()}}), file=file)
input("The agent is open.")
"""


@pytest.fixture
def qwen_starts(code, tmp_path):
    """Puts a stand-in for Qwen Code on the editor's PATH, and tells how it was started."""
    record = tmp_path / "starts.jsonl"
    record.touch()
    program = code.host.programs / "qwen"
    program.write_text(f"#!{sys.executable}\n{STAND_IN.format(record=str(record))}")
    program.chmod(0o755)
    yield lambda: [json.loads(line) for line in record.read_text().splitlines()]
    program.unlink()


def test_search_shows_snippets_as_you_type_and_opens_the_match(code):
    QwenSession(code.folder).talk().title("Coupons")
    QwenSession(code.folder).talk("Why is checkout slow?", "The gallery is huge.").title("Speed")
    expect(code.rows).to_have_count(2)

    code.run("Search sessions")
    expect(code.picker).to_contain_text("Search sessions: this workspace")
    expect(code.choices).to_have_count(2)
    code.input.press_sequentially("galler")
    expect(code.choices).to_have_count(1)
    expect(code.choices).to_contain_text("The gallery is huge.")
    code.input.fill("nowhere")
    expect(code.choices).to_contain_text("No matching sessions")
    code.input.fill("discount")
    code.keyboard.press("Enter")
    expect(code.tab).to_contain_text("Coupons")


def test_a_click_opens_a_read_only_preview_that_follows_the_session(code):
    session = QwenSession(code.folder).user().tool_output(20).assistant().title("Coupons")
    code.row("Coupons").click()
    expect(code.document.locator(".view-line")).to_have_text(
        ["You", PROMPT, "", "Assistant", REPLY, ""]
    )

    code.document.click()
    code.keyboard.type("x")
    expect(code.page.locator(".monaco-editor-overlaymessage")).to_contain_text("read-only")
    session.user("And with two coupons?")
    expect(code.document).to_contain_text("And with two coupons?")


def test_resume_starts_the_agent_in_the_sessions_folder(code, home, qwen_starts):
    folder = home / "a b; $(echo c)"
    folder.mkdir()
    session = QwenSession(folder).talk().title("Coupons")
    code.run("Show all projects")
    code.use_row_action("Coupons", "Resume session")
    expect(code.page.locator(".xterm-rows")).to_contain_text("The agent is open.")
    assert qwen_starts() == [{"args": ["--resume", session.id], "cwd": str(folder)}]


def test_resume_asks_first_if_the_session_is_running(code, qwen_starts):
    QwenSession(code.folder).talk().title("Coupons").register()
    expect(code.row("Coupons")).to_contain_text("running")
    for answer in ("Cancel", "Resume"):
        code.use_row_action("Coupons", "Resume session")
        expect(code.dialog).to_contain_text("This session is running in Qwen Code.")
        press(code.dialog, answer)
    expect(code.page.locator(".xterm-rows")).to_contain_text("The agent is open.")
    assert len(qwen_starts()) == 1


def test_resume_says_when_the_agent_is_missing(code):
    QwenSession(code.folder).talk().title("Coupons")
    code.use_row_action("Coupons", "Resume session")
    expect(code.notification("qwen is not on PATH. Install Qwen Code")).to_be_visible()
