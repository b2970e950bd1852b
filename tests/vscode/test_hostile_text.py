import pytest

from tests.support.model import titled
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect

pytestmark = pytest.mark.editors

IMAGE = "https://127.0.0.1/pixel.png"
HOSTILE = f"$(bug) [run](command:titleLsp.showLog) <img src={IMAGE}> <b>x</b> ![i]({IMAGE})"
MARKUP = ".codicon-bug, img, b, [data-href*='titleLsp'], [href*='titleLsp']"


def assert_text_only(place, text=HOSTILE):
    expect(place).to_contain_text(text)
    expect(place.locator(MARKUP)).to_have_count(0)


def test_a_hostile_title_and_transcript_stay_text(code):
    QwenSession(code.folder).talk(HOSTILE, HOSTILE).title(HOSTILE)
    row = code.row(HOSTILE)
    assert_text_only(row)
    assert_text_only(code.tooltip(row.locator(".label-name")))

    code.run("Search sessions")
    assert_text_only(code.choices.locator(".label-name").first)
    assert_text_only(code.choices.locator(".quick-input-list-label-meta"))
    assert_text_only(code.tooltip(code.choices.locator(".quick-input-list-label-meta")), "$(bug)")
    code.keyboard.press("Enter")

    assert_text_only(code.document, "$(bug) [run](command:titleLsp.showLog)")
    assert_text_only(code.tab, "$(bug) [run](command:titleLsp.showLog)")
    assert_text_only(code.tooltip(code.tab), "$(bug) [run](command:titleLsp.showLog)")
    code.keyboard.press("Control+P")
    assert_text_only(code.choices.first, "$(bug) [run](command:titleLsp.showLog)")
    code.keyboard.press("Escape")

    code.use_row_action(HOSTILE, "Rename session")
    expect(code.input).to_have_value(HOSTILE)
    assert IMAGE not in code.requested


def test_a_generated_title_stays_text_in_the_status_bar(code, model):
    title = "Fix the $(bug) in coupon rounding"
    model.default = titled(title)
    code.chat.use_model(model)
    QwenSession(code.folder).title("Old name").talk()
    code.use_row_action("Old name", "Rename session (auto)")
    assert_text_only(code.page.locator(".part.statusbar"), title)
