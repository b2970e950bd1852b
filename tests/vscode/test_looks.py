import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.qwen import QwenSession
from tests.vscode.steps import use_tool
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import press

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
FIX = """\
`cart_total()` now sums the exact prices and **rounds once**:

```python
def cart_total(lines, coupon):
    exact = sum(line.price * line.count for line in lines)
    return round(exact * (1 - coupon.rate), 2)  # Only here.
```"""


def write_sessions(shop, home):
    def qwen(folder, **age):
        return QwenSession(folder, time=(datetime.now(UTC) - timedelta(**age)).isoformat())

    billing, admin = home / "billing" / "api", home / "admin" / "api"
    qwen(admin, days=45).talk().title("Move sessions to Redis", "auto")
    qwen(shop, days=20).talk().title("Release checklist")
    qwen(billing, days=5).talk().title("Escape umlauts in invoice PDFs", "auto")
    qwen(shop, days=3).talk().title("Speed up mobile checkout page", "auto")
    qwen(billing, days=1).talk().title("Billing spike")
    qwen(billing, days=1).talk("Upgrade the payment SDK to version 9")
    CodexSession(admin).talk("Add a dark theme to the admin pages")
    GeminiSession(shop).talk().title(AUTO)
    ClaudeSession(shop).talk().manual_title(TYPED)
    session = QwenSession(shop).talk().user("Round once, at the end, and add a test for it.")
    use_tool(session, "edit", file_path="shop/cart.py")
    use_tool(session, "run_shell_command", command="pytest tests/cart")
    session.assistant(FIX).talk("Does that change old invoices?", "No. They store their totals.")
    session.title(PREVIEWED, "auto").register()


def icon(row):
    return row.locator(".custom-view-tree-node-item-icon").get_attribute("class")


def test_three_looks_differ_in_all_themes_and_for_a_screen_reader(code, home, tmp_path):
    """Also leaves a screenshot of each theme, from which the docs take theirs."""
    write_sessions(code.folder, home)
    code.chat.execute("titleLsp.showAllProjects", "titleLsp.groupByProject")
    expect(code.rows).to_have_count(10)
    untitled = code.labels.filter(has_text="dark theme").inner_text()
    looks = {TYPED: "typed name", AUTO: "auto title", untitled: "no title yet"}
    for label, spoken in looks.items():
        expect(code.row(label)).to_have_accessible_name(re.compile(f"^{label}, {spoken}, "))
    expect(code.row(TYPED).locator(".label-description")).to_have_text(re.compile("^Claude Code"))
    expect(code.row(AUTO)).to_contain_text("auto · Gemini CLI")
    expect(code.row(untitled)).to_contain_text("untitled · Codex")
    assert len({icon(code.row(label)) for label in looks}) == 3

    code.use_row_menu("Release checklist", "Pin session")
    expect(code.groups.first).to_have_text("Pinned")
    expect(code.notification("Pinned")).to_be_visible()
    code.clear_notifications()
    code.row(PREVIEWED).click()
    code.search("exact prices")
    expect(code.choices.first).to_contain_text("«exact»")
    code.keyboard.press("Enter")
    expect(code.document.locator("mark.current")).to_be_visible()
    press(code.reader, "Start")
    expect(code.page.locator(".part.statusbar")).not_to_contain_text("Pinned")
    code.page.mouse.move(0, 0)
    for theme, kind in THEMES.items():
        code.chat.call("configure", **{"workbench.colorTheme": theme})
        code.page.locator(f".monaco-workbench.{kind}").wait_for()
        code.reader.locator(f"body[data-vscode-theme-id='{theme}']").wait_for()
        until(lambda: code.colour(AUTO) == code.colour(untitled) != code.colour(TYPED))
        code.page.screenshot(path=tmp_path / f"{kind}.png")
