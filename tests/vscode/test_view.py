import json
import os
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.claude import ClaudeSession
from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat(timespec="milliseconds")


def test_rows_of_fed_and_found_sessions_are_grouped_by_day(code):
    QwenSession(code.folder, time=ago(days=40)).talk().title("Last month")
    QwenSession(code.folder, time=ago(days=3)).talk().title("Some days ago")
    QwenSession(code.folder, time=ago(days=1)).talk().title("A day ago")
    code.chat.feed("chat-1")
    code.chat.call("rename", sessionId="chat-1", title="Fed just now")

    expect(code.sidebar.locator(".label-name")).to_have_text(
        [
            *("Today", "Fed just now"),
            *("Yesterday", "A day ago"),
            *("This week", "Some days ago"),
            *("Older", "Last month"),
        ]
    )
    expect(code.row("Fed just now")).to_contain_text("Editor chat")
    expect(code.row("Some days ago")).to_contain_text("Qwen Code · 3d · main · 1 turn")


def test_every_row_shows_its_project_at_the_default_width(code, home):
    long = "A title so long that nothing after it could be read in the view"
    for number, folder in enumerate(["a/api", "b/api", "web"]):
        QwenSession(home / folder, time=ago(days=30 + number)).talk().title(f"{long} {number}")
    press(code.sidebar.locator(".welcome-view"), "Show all projects")
    expect(code.sidebar.get_by_role("heading")).to_have_text("Sessions: all projects")
    code.chat.execute("titleLsp.groupByProject")
    expect(code.groups).to_have_text(["a/api", "b/api", "web"])

    code.use_row_menu(f"{long} 2", "Pin session")
    expect(code.groups).to_have_text(["Pinned", "a/api", "b/api"])
    code.run("Group by date")
    expect(code.labels).to_have_text([f"web › {long} 2", f"a/api › {long} 0", f"b/api › {long} 1"])


def test_filters_are_plain_to_see_and_can_be_cleared(code):
    qwen = QwenSession(code.folder).talk().title("Of Qwen")
    QwenSession(code.folder, headless=True).talk().title("Scripted")
    code.chat.feed("chat-1")
    # One id in two agents.
    claude = ClaudeSession(code.folder)
    claude.id, claude.path = qwen.id, claude.path.with_stem(qwen.id)
    claude.talk().manual_title("Of Claude")
    expect(code.rows).to_have_count(3)
    code.run("Show headless runs")
    expect(code.row("Scripted")).to_contain_text("headless")

    code.use_row_menu("Of Claude", "Hide session")
    expect(code.notification("Hid “Of Claude”.")).to_be_visible()
    expect(code.row("Of Claude")).to_have_count(0)
    expect(code.row("Of Qwen")).to_be_visible()
    code.run("Show hidden sessions")
    expect(code.labels).to_have_text(["Of Claude"])

    code.run("Choose agents to show")
    code.choose("Claude Code")
    press(code.picker, "OK")
    narrowing = "Filter: hidden sessions, without Claude Code. No session matches."
    expect(code.filter).to_have_text(narrowing)
    press(code.sidebar, "Clear filter")
    expect(code.filter).to_have_count(0)
    expect(code.rows).to_have_count(3)
    press(code.notification("Hid “Of Claude”."), "Undo")
    expect(code.rows).to_have_count(4)


def test_unhide_offers_the_hidden_sessions_when_the_readers_is_not_one(code):
    QwenSession(code.folder).talk().title("Listed")
    QwenSession(code.folder).talk().title("Junk")
    code.use_row_menu("Junk", "Hide session")
    code.row("Listed").click()
    code.expect_reader("Listed")
    code.run("Unhide session")
    expect(code.picker).to_contain_text("Unhide session: 1 in this workspace")
    expect(code.choice_labels).to_have_text(["Junk"])
    code.choose("Junk")
    expect(code.labels).to_have_text(["Junk", "Listed"])


def test_a_session_near_its_end_says_so_and_a_pinned_one_outlives_it(code):
    session = ClaudeSession(code.folder).talk().manual_title("Coupons")
    session.path.write_text(
        re.sub(r'"\d{4}-[^"]+Z"', f'"{ago(days=27)}"', session.path.read_text())
    )
    os.utime(session.path, (0, time.time() - 26.5 * 86400))
    expect(code.row("Coupons")).to_contain_text("expires in")
    code.row("Coupons").click()
    expect(code.reader.locator("header")).to_contain_text("Pin it to keep a copy.")
    press(code.reader, "Pin")
    expect(code.reader.get_by_role("button", name="Unpin")).to_be_visible()
    session.path.unlink()
    expect(code.row("Coupons")).to_contain_text("kept")
    expect(code.reader.locator("header")).to_contain_text("This is a kept copy")


def test_a_title_arrives_with_no_refresh(code, model):
    code.chat.use_model(model)
    model.holding = True
    session = ClaudeSession(code.folder).user()
    expect(code.rows).to_contain_text(["untitled"])
    session.assistant()
    model.wait_for_call().release()
    expect(code.row(TITLE)).to_contain_text("auto · Claude Code")


def test_a_running_session_is_marked_and_its_held_title_explained(code, cli):
    session = QwenSession(code.folder).talk()
    entry = session.register()
    expect(code.rows).to_contain_text(["running"])
    assert cli("rename", session.id, "Coupons").returncode == 0
    row = code.row("Coupons")
    expect(row).to_have_accessible_name(re.compile("running, title held"))
    [listed] = code.chat.call("list")["sessions"]
    tooltip = code.tooltip(row.locator(".label-name"))
    expect(tooltip).to_contain_text(listed["heldReason"], ignore_case=True)

    entry.unlink()
    expect(row).not_to_have_accessible_name(re.compile("running|held"))


def test_a_session_that_waits_for_its_user_is_marked_and_can_be_filtered(code):
    QwenSession(code.folder).talk().title("Idle")
    entry = ClaudeSession(code.folder).talk().manual_title("Asking").register()
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"status": "waiting"}))
    expect(code.row("Asking")).to_contain_text("waiting for you")
    code.run("Show only short, untitled, stale or waiting sessions")
    code.choose("Waiting")
    expect(code.labels).to_have_text(["Asking"])


def test_more_rows_on_demand_and_updates_keep_selection_and_scroll(code):
    sessions = [
        QwenSession(code.folder, time=ago(days=30 + number)).talk().title(f"Session {number}")
        for number in range(130)
    ]
    expect(code.rows.first).to_have_attribute("aria-setsize", "100")
    code.sidebar.get_by_role("tree").focus()
    code.keyboard.press("End")
    code.sidebar.get_by_role("treeitem", name="Show more").click()
    expect(code.row("Session 99")).to_have_attribute("aria-setsize", "130")
    expect(code.sidebar.get_by_role("treeitem", name="Show more")).to_have_count(0)

    code.row("Session 95").click()
    expect(code.row("Session 95")).to_have_attribute("aria-selected", "true")
    place = code.row("Session 95").bounding_box()
    sessions[95].title("Renamed elsewhere")
    expect(code.row("Renamed elsewhere")).to_have_attribute("aria-selected", "true")
    assert code.row("Renamed elsewhere").bounding_box() == place

    press(code.sidebar, "Choose agents to show")
    code.choose("Claude Code")
    press(code.picker, "OK")
    expect(code.filter).to_have_text("Filter: without Claude Code.")
    expect(code.filter).to_be_in_viewport()
    code.run("Group by project")
    code.sidebar.get_by_role("tree").focus()
    code.keyboard.press("Home")
    expect(code.groups).to_have_text(["shop"])
    expect(code.rows.first).to_have_attribute("aria-setsize", "130")
