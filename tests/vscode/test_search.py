import pytest

from tests.support.claude import ClaudeSession
from tests.support.model import failing, reworded
from tests.support.qwen import QwenSession
from tests.vscode.waiting import TIMEOUT, expect
from tests.vscode.workbench import press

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
    code.close_picker()
    code.run("Search sessions")
    expect(code.input).to_have_value("coupon")


def test_search_names_a_wrong_filter_and_finds_a_hidden_match(code):
    QwenSession(code.folder).talk("Why is the gallery slow?").title("Speed")
    code.use_row_menu("Speed", "Hide session")
    expect(code.rows).to_have_count(0)
    code.search("agent:qwn")
    expect(code.choices.first).to_contain_text("qwen")
    code.input.fill("gallery")
    code.choose("Show 1 hidden session with a match")
    expect(code.choice_labels).to_have_text(["Speed"])


def test_a_query_is_reworded_only_on_request_and_that_can_fail_or_be_cancelled(code, model):
    code.chat.use_model(model)
    QwenSession(code.folder).title("Speed").talk("Why is the gallery slow?")
    expect(code.rows).to_have_count(1)
    model.script = [reworded("unused"), failing(400, "No thanks"), reworded("slow gallery")]
    model.holding = True
    code.search("sluggish photos")
    expect(code.choice_labels).to_have_text(["No matching sessions", "Search in other words"])
    assert model.calls == []
    code.keyboard.press("Enter")
    call = model.wait_for_call()
    assert call.user_text == "sluggish photos"
    code.choose("Asking the model for other words…")
    assert call.hung_up.wait(TIMEOUT), "the socket stayed open"

    model.release_all()
    code.choose("Search in other words")
    expect(code.picker).to_contain_text("No thanks")
    press(code.picker, "Search in other words")
    expect(code.choice_labels).to_have_text(["Also searched", "Speed"])
    expect(code.choices.first).to_contain_text("slow gallery")
    code.keyboard.press("Enter")
    expect(code.document.locator("mark.current")).to_have_text("gallery slow")
    assert len(model.calls) == 3
