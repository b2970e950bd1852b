import pytest

from tests.support.model import TITLE, failing
from tests.support.qwen import QwenSession, titles
from tests.vscode.waiting import PATIENCE, expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors


def test_the_palette_command_asks_which_session_and_renames_it(code, model):
    code.chat.use_model(model)
    session = QwenSession(code.folder).title("Old name").talk()
    QwenSession(code.folder).title("Another").talk("Plan the release")
    expect(code.rows).to_have_count(2)

    code.run("Rename session (auto)")
    code.choose("Old name")
    expect(code.row(TITLE)).to_contain_text("auto")
    expect(code.row("Another")).to_be_visible()
    assert titles(session.path)[-1] == {"customTitle": TITLE, "titleSource": "auto"}


def test_cancel_closes_the_models_socket_and_keeps_the_name(code, model):
    code.chat.use_model(model)
    session = QwenSession(code.folder).title("Old name").talk()
    model.holding = True
    code.row("Old name").click()
    expect(code.tab).to_contain_text("Old name")

    code.run("Rename session (auto)")
    call = model.wait_for_call()
    press(code.notification("Making a title"), "Cancel")
    assert call.hung_up.wait(PATIENCE), "the socket stayed open"
    expect(code.notifications).to_have_count(0)
    assert [row["title"] for row in code.chat.call("list")["sessions"]] == ["Old name"]
    assert len(titles(session.path)) == 1


def test_f2_starts_from_the_focused_rows_title(code):
    session = QwenSession(code.folder, time="2025-01-01T10:00:00Z").talk().title("Lower", "auto")
    QwenSession(code.folder, time="2025-01-02T10:00:00Z").talk().title("Upper")
    expect(code.labels).to_have_text(["Upper", "Lower"])
    code.row("Upper").click()
    expect(code.tab).to_contain_text("Upper")
    code.keyboard.press("ArrowDown")
    code.keyboard.press("F2")
    expect(code.input).to_have_value("Lower")

    code.input.fill(" ")
    expect(code.picker).to_contain_text("Type a name.")
    code.input.fill("--auto is only text here")
    expect(code.picker).not_to_contain_text("Type a name.")
    code.keyboard.press("Enter")
    expect(code.labels).to_have_text(["Upper", "--auto is only text here"])
    assert titles(session.path)[-1]["titleSource"] == "manual"


def test_title_all_names_the_count_and_host_and_can_be_cancelled(code, model):
    code.chat.configure(autoTitle=False)
    code.chat.use_model(model)
    for _ in range(2):
        QwenSession(code.folder).talk()
    QwenSession(code.folder).talk().title("Typed")
    expect(code.rows).to_have_count(3)
    model.holding = True

    code.run("Title all untitled sessions")
    expect(code.dialog).to_contain_text("Title 2 sessions in this workspace")
    expect(code.dialog).to_contain_text("go to 127.0.0.1")
    assert model.calls == []
    press(code.dialog, "Title sessions")
    second = model.wait_for_call(2)
    model.calls[0].release()
    press(code.notification("Titling sessions: 1 of 2"), "Cancel")
    assert second.hung_up.wait(PATIENCE), "the socket stayed open"
    expect(code.row(TITLE)).to_have_count(1)

    model.release_all()
    code.run("Title all untitled sessions")
    press(code.dialog, "Title sessions")
    expect(code.notification("Titled 1 of 1 session.")).to_be_visible()
    expect(code.row(TITLE)).to_have_count(2)
    expect(code.row("Typed")).to_be_visible()


def test_a_models_error_is_shown_as_text(code, model):
    code.chat.use_model(model)
    model.default = failing(500, "See [the fix](command:workbench.action.openSettings)")
    QwenSession(code.folder).title("Old name").talk()
    code.use_row_action("Old name", "Rename session (auto)")
    shown = code.notification("[the fix](command:")
    expect(shown).to_be_visible()
    expect(shown.locator(".notification-list-item-message a")).to_have_count(0)
