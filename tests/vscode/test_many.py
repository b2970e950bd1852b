"""Commands on several selected rows."""

import pytest

from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors


def test_short_sessions_are_hidden_in_three_keys_and_each_undo_takes_back_its_own(code):
    for number in range(3):
        QwenSession(code.folder).talk().title(f"Junk {number}")
    QwenSession(code.folder).talk().talk().title("Work")
    code.use_row_menu("Work", "Pin session")
    code.run("Show only short, untitled, stale or waiting sessions")
    code.choose("Short")
    expect(code.labels).to_have_text(["Junk 2", "Junk 1", "Junk 0"])
    code.row("Junk 2").click()
    code.expect_reader("Junk 2")
    code.keyboard.press("Control+A")
    code.keyboard.press("Delete")
    expect(code.filter).to_have_text("Filter: short sessions. No session matches.")
    press(code.sidebar, "Clear filter")

    press(code.notification("Pinned “Work”."), "Undo")
    expect(code.notification("“Work” is unpinned again.")).to_be_visible()
    expect(code.labels).to_have_text(["Work"])
    press(code.notification("Hid 3 sessions."), "Undo")
    expect(code.rows).to_have_count(4)
    code.run("Redo last undone change")
    expect(code.notification("3 sessions are hidden again.")).to_be_visible()
    expect(code.labels).to_have_text(["Work"])


def test_only_the_selected_sessions_are_titled_pinned_and_exported(code, model):
    code.chat.configure(autoTitle=False)
    code.chat.use_model(model)
    for name in ("One", "Two", "Three"):
        QwenSession(code.folder).talk(f"Fix test number {name}")
    expect(code.rows).to_have_count(3)
    first, second, third = code.labels.all_inner_texts()
    code.select(first, third)
    code.use_row_menu(first, "Rename session (auto)")
    expect(code.dialog).to_contain_text("Title 2 sessions of the 2 selected")
    press(code.dialog, "Title sessions")
    expect(code.labels).to_have_text([TITLE, second, TITLE])

    code.run("Pin session")
    code.choose("The 2 selected sessions")
    expect(code.labels).to_have_text([TITLE, TITLE, second])

    code.row(second).click()
    code.expect_reader(second)
    # This also selects a group's heading, and VS Code offers only what all selected rows share.
    code.rows.first.click(modifiers=["Shift"])
    code.use_row_menu(second, "Export session")
    code.choose("Markdown")
    (folder := code.host.home / "exports").mkdir()
    (mine := folder / "fix-coupon-rounding-in-cart-total.md").write_text("Mine")
    expect(code.input).to_have_value(f"{code.host.home}/")
    code.input.fill(f"{folder}/")
    press(code.picker, "OK")
    expect(code.notification("Exported 3 of 3 sessions")).to_be_visible()
    assert mine.read_text() == "Mine"
    assert len({path.read_text() for path in folder.iterdir()}) == 4
