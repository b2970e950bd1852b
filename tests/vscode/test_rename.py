import re

import pytest

from tests.support.model import TITLE, failing, titled
from tests.support.qwen import QwenSession, titles
from tests.vscode.waiting import TIMEOUT, expect, until
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors


def test_a_palette_command_takes_the_session_in_view_or_else_asks(code, model, qwen_starts):
    code.chat.use_model(model)
    clicked = QwenSession(code.folder).title("Typed by me").talk()
    found = QwenSession(code.folder).title("Speed", "auto").talk("Why is the gallery slow?")
    code.row("Typed by me").click()
    code.expect_reader("Typed by me")
    code.search("gallery")
    expect(code.choice_labels).to_have_text(["Search in other words", "Speed"])
    code.keyboard.press("Enter")
    code.expect_reader("Speed")
    expect(code.row("Speed")).to_have_attribute("aria-selected", "true")

    code.run("Rename session (auto)")
    code.expect_reader(TITLE)
    code.run("Resume session")
    expect(code.terminal).to_contain_text("The agent is open.")
    assert [start["args"] for start in qwen_starts()] == [["--resume", found.id]]

    code.use_row_action("Typed by me", "Resume session")
    until(lambda: len(qwen_starts()) == 2)
    expect(code.page.locator(".terminal-wrapper.active .xterm.focus")).to_contain_text("is open.")
    code.run("Pin session")
    expect(code.picker).to_contain_text("Pin session: 2 in this workspace")
    expect(code.choice_labels).to_have_text(["Typed by me", TITLE])
    code.close_picker()

    code.row("Typed by me").click()
    code.expect_reader("Typed by me")
    code.chat.execute("workbench.action.closeAllEditors")
    code.run("Clear title")
    expect(code.picker).to_contain_text("Clear title: 2 in this workspace")
    code.choose(TITLE)
    expect(code.notification(f"Cleared the title of “{TITLE}”.")).to_be_visible()
    assert titles(clicked.path) == [{"customTitle": "Typed by me", "titleSource": "manual"}]


def test_a_typed_name_is_replaced_only_when_confirmed_and_can_be_had_back(code, model):
    code.chat.use_model(model)
    session = QwenSession(code.folder).title("Old name").talk()
    for answer in ("Cancel", "Replace"):
        code.use_row_action("Old name", "Rename session (auto)")
        expect(code.dialog).to_contain_text("Replace the typed name “Old name”")
        assert model.calls == []
        press(code.dialog, answer)
    press(code.notification(f"Renamed “Old name” to “{TITLE}”."), "Undo")
    expect(code.notification("“Old name” has its title back.")).to_be_visible()
    assert titles(session.path)[-1] == {"customTitle": "Old name", "titleSource": "manual"}

    for old, new in (("Old name", "Second"), ("Second", "Third")):
        code.use_row_action(old, "Rename session")
        code.answer(f"Rename “{old}”", new)
    expect(code.labels).to_have_text(["Third"])
    press(code.notification("to “Second”"), "Undo")
    expect(code.notification("Nothing was changed. Skipped 1 session")).to_be_visible()
    code.run("Undo last change")
    press(code.notification("“Second” has its title back."), "Redo")
    press(code.notification("“Third” has its title back."), "Undo")
    expect(code.labels).to_have_text(["Second"])

    code.clear_notifications()
    code.use_row_menu("Second", "Show title history")
    expect(code.choices.first).to_contain_text("current")
    code.choose("Old name")
    expect(code.labels).to_have_text(["Old name"])


def test_cancel_closes_the_models_socket_and_keeps_the_name(code, model):
    code.chat.use_model(model)
    session = QwenSession(code.folder).title("Old name", "auto").talk()
    model.holding = True
    code.row("Old name").click()
    expect(code.tab).to_contain_text("Old name")

    code.run("Rename session (auto)")
    call = model.wait_for_call()
    press(code.notification("Making a title for “Old name”"), "Cancel")
    assert call.hung_up.wait(TIMEOUT), "the socket stayed open"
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


def test_title_all_runs_once_and_can_be_cancelled_redone_and_undone(code, model):
    code.chat.configure(autoTitle=False)
    code.chat.use_model(model)
    for _ in range(2):
        QwenSession(code.folder).talk()
    QwenSession(code.folder).talk().title("Typed")
    expect(code.rows).to_have_count(3)
    model.holding = True

    code.run("Title all untitled sessions")
    expect(code.dialog).to_contain_text("Title 2 sessions in this workspace")
    expect(code.dialog).to_contain_text("127.0.0.1")
    expect(code.dialog).to_contain_text(re.compile(r"2 calls, about [\d,]+ tokens"))
    assert model.calls == []
    press(code.dialog, "Title sessions")
    second = model.wait_for_call(2)
    code.run("Title all untitled sessions")
    expect(code.notification("being titled already")).to_be_visible()
    model.calls[0].release()
    press(code.notification("Titling sessions: 1 of 2"), "Cancel")
    assert second.hung_up.wait(TIMEOUT), "the socket stayed open"
    expect(code.notification("cancelled after 1 of 2")).to_be_visible()
    expect(code.row(TITLE)).to_have_count(1)

    model.release_all()
    model.default = titled("Round the cart total once")
    code.run("Title all untitled sessions")
    press(code.dialog, "Also redo 1 auto title")
    expect(code.row("Round the cart total once")).to_have_count(2)
    code.chat.call(
        "rename", sessionId=code.chat.call("list")["sessions"][0]["sessionId"], title="X"
    )
    press(code.notification("Titled 2 of 2 sessions."), "Undo")
    expect(code.rows.filter(has_text="untitled")).to_have_count(1)
    expect(code.row(TITLE)).to_have_count(1)
    expect(code.row("X")).to_be_visible()


def test_title_all_says_when_it_waits_and_which_sessions_failed(code, model):
    code.chat.configure(autoTitle=False)
    code.chat.use_model(model)
    QwenSession(code.folder).talk("Add a retry to the refund webhook")
    expect(code.rows).to_have_count(1)
    label = code.labels.inner_text()
    model.default = failing(429, retry_after="200")
    code.run("Title all untitled sessions")
    press(code.dialog, "Title sessions")
    press(code.notification("0 of 1; waiting"), "Cancel")
    expect(code.notification("cancelled after 0 of 1")).not_to_contain_text("Undo")

    model.default = failing(400, "content_filter")
    code.run("Title all untitled sessions")
    press(code.dialog, "Title sessions")
    press(code.notification(f"Titled 0 of 1 session. These failed: “{label}”."), "Show why")
    expect(code.choices.first).to_contain_text("Its content filter stopped this text")
    expect(code.choices).to_have_count(1)
    code.choose(label)
    code.expect_reader(label)


def test_a_run_keeps_its_undo_through_show_why_and_through_a_restart(code, model):
    code.chat.configure(autoTitle=False)
    code.chat.use_model(model)
    for _ in range(2):
        QwenSession(code.folder).talk()
    expect(code.rows).to_have_count(2)
    model.script = [failing(400, "content_filter")]
    code.run("Title all untitled sessions")
    press(code.dialog, "Title sessions")
    press(code.notification("Titled 1 of 2 sessions."), "Show why")
    expect(code.picker).to_contain_text("Sessions that got no title")
    code.close_picker()
    press(code.notification("Titled 1 of 2 sessions."), "Undo")
    expect(code.rows.filter(has_text="untitled")).to_have_count(2)

    model.holding, before = True, len(model.calls)
    code.run("Title all untitled sessions")
    press(code.dialog, "Title sessions")
    model.wait_for_call(before + 2).release()
    expect(code.notification("Titling sessions: 1 of 2")).to_be_visible()
    code.chat.execute("titleLsp.restartServer")
    press(code.notification("stopped after 1 of 2 sessions, as the server restarted"), "Undo")
    expect(code.rows.filter(has_text="untitled")).to_have_count(2)


def test_a_double_click_renames_once_and_a_deleted_session_is_explained(code, model):
    code.chat.use_model(model)
    session = QwenSession(code.folder).title("Old name", "auto").talk()
    model.holding = True
    code.row("Old name").hover()
    code.row("Old name").get_by_role("button", name="Rename session (auto)").dblclick()
    model.wait_for_call()
    model.release_all()
    expect(code.notification(f"Renamed “Old name” to “{TITLE}”.")).to_be_visible()
    expect(code.notifications).to_have_count(1)
    assert len(model.calls) == 1

    code.clear_notifications()
    code.use_row_action(TITLE, "Rename session")
    expect(code.input).to_have_value(TITLE)
    session.path.unlink()
    expect(code.rows).to_have_count(0)
    code.answer("A name that you type", "Too late")
    refusal = code.notification("The session no longer exists")
    expect(refusal).not_to_contain_text("its id")
    expect(refusal.get_by_role("button", name="Search sessions")).to_be_visible()


def test_a_models_error_is_shown_as_text(code, model):
    code.chat.use_model(model)
    model.default = failing(500, "See [the fix](command:workbench.action.openSettings)")
    QwenSession(code.folder).title("Old name", "auto").talk()
    code.use_row_action("Old name", "Rename session (auto)")
    shown = code.notification("[the fix](command:")
    expect(shown).to_contain_text("Could not rename “Old name”.")
    expect(shown.locator(".notification-list-item-message a")).to_have_count(0)
