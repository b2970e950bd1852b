import pytest

from tests.support.claude import ClaudeSession
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect

pytestmark = pytest.mark.editors


def test_search_ranks_counts_marks_filters_pages_and_remembers(code):
    QwenSession(code.folder).talk("Why is the gallery slow?", "Its images are huge.").title("Speed")
    ClaudeSession(code.folder).talk("Add captions to the gallery").manual_title("Captions")
    for number in range(58):
        QwenSession(code.folder).talk().title(f"Coupons {number}")
    labels = code.choice_labels
    expect(code.rows.first).to_have_attribute("aria-setsize", "60")

    code.search("that slow galery")
    expect(labels.first).to_have_text("Speed")
    expect(code.choices.first).to_contain_text("You: Why is the «gallery» «slow»?")
    code.input.fill("gallery agent:claude")
    expect(labels).to_have_text(["Captions"])
    expect(code.picker).to_contain_text("Search sessions: 1 in this workspace")
    code.input.fill("zeppelin")
    expect(labels).to_have_text(["No matching sessions"])

    code.input.fill("coupon")
    expect(code.picker).to_contain_text("Search sessions: 58 in this workspace")
    code.keyboard.press("ArrowUp")
    expect(code.choices.last).to_contain_text("50 of 58")
    code.keyboard.press("Enter")
    expect(code.choices.last).to_have_attribute("aria-setsize", "58")
    code.keyboard.press("Escape")
    code.run("Search sessions")
    expect(code.input).to_have_value("coupon")
