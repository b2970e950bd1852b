import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.claude import ClaudeSession
from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.support.recorded import EXPECTED, FOLDERS, install_recorded
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

AGENT_NAMES = {
    "qwen": "Qwen Code",
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
}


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
    expect(code.row("Some days ago")).to_contain_text("Qwen Code · 3d · main")


def test_recorded_sessions_of_all_four_agents_and_the_switches(code, home):
    for folder in FOLDERS:
        install_recorded(home, folder)
    code.chat.feed("chat-1")
    expect(code.rows).to_have_count(1)

    code.page.set_viewport_size({"width": 1180, "height": 900})
    press(code.sidebar, "Show all projects")
    expect(code.sidebar.get_by_role("heading")).to_have_text("Sessions: all projects")
    code.run("Show headless runs")
    expect(code.rows).to_have_count(len(EXPECTED) + 1)
    for session in EXPECTED:
        if session["title"]:
            row = code.row(session["title"]).filter(has_text=AGENT_NAMES[session["agent"]])
            expect(row).to_contain_text("shop")

    code.run("Hide headless runs")
    headless = [s for s in EXPECTED if s["interactiveOnDisk"] and not s["interactive"]]
    expect(code.rows).to_have_count(len(EXPECTED) + 1 - len(headless))

    press(code.sidebar, "Choose agents to show")
    code.choose("Codex")
    press(code.picker, "OK")
    expect(code.rows.filter(has_text="Codex")).to_have_count(0)
    expect(code.rows.filter(has_text="Gemini CLI")).to_have_count(5)

    press(code.sidebar, "Choose agents to show")
    code.choose("Codex")
    press(code.picker, "OK")
    expect(code.rows.filter(has_text="Codex")).to_have_count(4)
    code.run("Show this workspace only")
    expect(code.rows).to_have_count(1)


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
    expect(code.tooltip(row.locator(".label-name"))).to_contain_text("Held: title-lsp keeps")

    entry.unlink()
    expect(row).not_to_have_accessible_name(re.compile("running|held"))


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
