import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect, until

pytestmark = pytest.mark.editors

THEMES = {
    "Light Modern": "vs",
    "Default High Contrast": "hc-black",
    "Default High Contrast Light": "hc-light",
    "Dark Modern": "vs-dark",
}
TYPED = "Orders index, ask DBAs"
AUTO = "Retry refund webhook with backoff"
PREVIEWED = "Fix coupon rounding in cart total"


def write_sessions(folder):
    def qwen(**age):
        return QwenSession(folder, time=(datetime.now(UTC) - timedelta(**age)).isoformat())

    qwen(days=45).talk().title("Move sessions to Redis", "auto")
    qwen(days=20).talk().title("Release checklist")
    qwen(days=5).talk().title("Escape umlauts in invoice PDFs", "auto")
    qwen(days=3).talk().title("Speed up mobile checkout page", "auto")
    qwen(days=1).talk().title("Billing spike")
    qwen(days=1).talk("Upgrade the payment SDK to version 9")
    CodexSession(folder).talk("Add a dark theme to the admin pages")
    GeminiSession(folder).talk().title(AUTO)
    ClaudeSession(folder).talk().manual_title(TYPED)
    session = QwenSession(folder).talk()
    session.talk(
        "Round once, at the end, and add a test for it.",
        "cart_total() now sums the exact line prices, takes the discount and rounds once.\n\n"
        "The new test uses three items at 3.33 and a 15% coupon. It expects 8.49.",
    )
    session.talk("Does that change old invoices?", "No. They store their totals.")
    session.title(PREVIEWED, "auto").register()


def drag_sidebar_edge(code, distance):
    box = code.sidebar.bounding_box()
    edge = box["x"] + box["width"]
    code.page.mouse.move(edge, 400)
    code.page.mouse.down()
    code.page.mouse.move(edge + distance, 400)
    code.page.mouse.up()


def icon(row):
    return row.locator(".custom-view-tree-node-item-icon").get_attribute("class")


def test_three_looks_differ_in_all_themes_and_for_a_screen_reader(code, tmp_path):
    """Also leaves a screenshot of each theme, from which the docs take theirs."""
    write_sessions(code.folder)
    expect(code.rows).to_have_count(10)
    untitled = code.labels.filter(has_text="dark theme").inner_text()
    looks = {TYPED: "typed name", AUTO: "auto title", untitled: "no title yet"}
    for label, spoken in looks.items():
        expect(code.row(label)).to_have_accessible_name(re.compile(f"^{label}, {spoken}, "))
    expect(code.row(TYPED).locator(".label-description")).to_have_text(re.compile("^Claude Code"))
    expect(code.row(AUTO)).to_contain_text("auto · Gemini CLI")
    expect(code.row(untitled)).to_contain_text("untitled · Codex")
    assert len({icon(code.row(label)) for label in looks}) == 3

    drag_sidebar_edge(code, 220)
    code.row(PREVIEWED).click()
    expect(code.document).to_contain_text("old invoices")
    code.document.click()
    code.page.mouse.move(0, 0)
    for theme, kind in THEMES.items():
        code.chat.call("configure", **{"workbench.colorTheme": theme})
        code.page.locator(f".monaco-workbench.{kind}").wait_for()
        until(lambda: code.colour(AUTO) == code.colour(untitled) != code.colour(TYPED))
        code.page.screenshot(path=tmp_path / f"{kind}.png")
    drag_sidebar_edge(code, -220)
