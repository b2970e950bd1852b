import pytest

from tests.support.qwen import PROMPT, QwenSession
from tests.vscode.steps import use_tool
from tests.vscode.waiting import expect, until
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

ANSWER = "## Cause\n\nEach line is **rounded** first:\n\n```python\nreturn round(price, 2)\n```"


def test_the_reader_renders_follows_renames_exports_and_says_when_it_is_gone(code, home):
    session = QwenSession(code.folder).user()
    use_tool(session, "run_shell_command", command="pytest tests/cart")
    session.assistant(ANSWER).title("Coupons")
    code.row("Coupons").click()
    header = code.reader.locator("header")
    expect(header).to_contain_text("shop · main · Qwen Code · 1 turn · ")
    expect(code.document.locator("h2")).to_have_text("Cause")
    expect(code.document.locator("strong")).to_have_text("rounded")
    expect(code.document.locator("pre .hljs-keyword")).to_have_text("return")
    command = code.document.get_by_text("pytest tests/cart")
    expect(command).to_be_hidden()
    code.document.get_by_text("1 command").click()
    expect(command).to_be_visible()

    # With the list out of sight, too.
    code.chat.execute("workbench.action.closeSidebar")
    try:
        session.user("And with two coupons?")
        expect(code.document).to_contain_text("And with two coupons?")
        expect(command).to_be_visible()
        press(code.reader, "Rename")
        code.answer("Rename “Coupons”", "Two coupons")
        code.expect_reader("Two coupons")
        expect(code.tab).to_contain_text("Two coupons")
    finally:
        code.chat.execute("titleLsp.sessions.focus")

    press(code.reader, "Export")
    code.choose("Markdown")
    expect(code.input).to_have_value(str(code.host.home / "two-coupons.md"))
    press(code.picker, "OK")
    expect(code.notification("Exported “Two coupons”")).to_be_visible()
    assert PROMPT in (code.host.home / "two-coupons.md").read_text()

    session.path.unlink()
    expect(header).to_contain_text("The session no longer exists")
    expect(code.reader.get_by_role("button", name="Resume")).to_be_disabled()


def test_typed_text_is_literal_and_each_occurrence_is_a_stop(code):
    typed = (
        "Is pkg/__init__.py w*h*d?\n    zeppelin = 1\n```python\nreturn zeppelin + zeppelin\n```"
    )
    QwenSession(code.folder).talk(typed, "A **zeppelin**.").title("Coupons")
    code.row("Coupons").click()
    message = code.document.locator(".user .text")
    expect(message.locator(".hljs-keyword")).to_have_text("return")
    assert message.text_content() == typed
    expect(message).to_have_css("white-space", "pre-wrap")

    code.reader.get_by_label("Find in session").fill("zeppelin")
    for number in range(4):
        expect(code.reader.locator("#count")).to_have_text(f"{number + 1} of 4")
        expect(code.document.locator("mark").nth(number)).to_have_class("current")
        code.keyboard.press("Enter")


def test_a_long_reply_is_followed_and_a_place_in_it_survives_a_reload_and_a_resize(code):
    session = QwenSession(code.folder).user().title("Short")
    code.row("Short").click()
    expect(code.document).to_contain_text(PROMPT)
    session.assistant("\n\n".join(f"Paragraph {n}." + " And so on." * 12 for n in range(100)))
    expect(code.document.get_by_text("Paragraph 99.")).to_be_in_viewport()

    middle = code.document.get_by_text("Paragraph 60.")
    middle.evaluate("element => element.scrollIntoView({block: 'nearest'})")
    session.user("A late question")
    expect(code.document).to_contain_text("A late question")
    place = middle.bounding_box()
    code.reload()
    expect(middle).to_be_in_viewport()
    assert middle.bounding_box() == pytest.approx(place, abs=2)
    code.page.set_viewport_size({"width": 800, "height": 660})
    until(lambda: middle.bounding_box()["height"] > place["height"])
    expect(middle).to_be_in_viewport()


def test_a_long_session_opens_at_the_match_and_keeps_its_place_through_a_reload(code):
    session = QwenSession(code.folder).title("Long")
    for number in range(5000):
        word = "zeppelin" if number in (10, 2500, 4990) else "coupon"
        session.talk(f"Question {number} on the {word}", f"Answer {number}.")
    until(lambda: code.chat.call("list", query="Answer 4999.")["total"])
    code.search("zeppelin")
    code.keyboard.press("Enter")
    count, current = code.reader.locator("#count"), code.document.locator("mark.current")
    expect(count).to_contain_text("of 3")
    expect(current).to_be_in_viewport()

    press(code.reader, "End")
    expect(code.document.get_by_text("Answer 4999.")).to_be_in_viewport()
    session.user("A late question")
    expect(code.document.get_by_text("A late question")).to_be_in_viewport()

    press(code.reader, "Start")
    expect(code.document.get_by_text("Answer 0.")).to_be_in_viewport()
    code.reader.get_by_label("Find in session").fill("Zeppelin")
    expect(count).to_have_text("1 of 3")
    press(code.reader, "Next match")
    expect(count).to_have_text("2 of 3")
    expect(current.locator("..")).to_have_text("Question 2500 on the zeppelin")
    expect(current).to_be_in_viewport()

    code.reload()
    expect(count).to_have_text("2 of 3")
    expect(current).to_be_in_viewport()

    def has_scrolled_far_back():
        code.document.evaluate("main => main.scrollTo(0, 0)")
        numbers = code.document.locator("article").evaluate_all(
            "all => all.map((article) => Number(article.dataset.entry))"
        )
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert len(numbers) < 400
        return numbers[0] < 4500

    until(has_scrolled_far_back)
