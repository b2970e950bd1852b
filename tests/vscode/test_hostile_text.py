import pytest

from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors

IMAGE = "https://127.0.0.1/pixel.png"
START = "$(bug) [run](command:titleLsp.showLog)"
HOSTILE = f"{START} <img src={IMAGE}> <b>x</b> ![i]({IMAGE})"
MARKUP = ".codicon-bug, img, b, [data-href*='titleLsp'], [href*='titleLsp']"
SLIP_IN = """(main, image) => new Promise((resolve) => {
  const refused = [];
  document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
    if (refused.push(effectiveDirective) === 2) resolve(refused.sort());
  });
  main.insertAdjacentHTML("beforeend", `<img src="${image}" onerror="document.title = 'ran'">`);
})"""


def assert_text_only(place, text=HOSTILE):
    expect(place).to_contain_text(text)
    expect(place.locator(MARKUP)).to_have_count(0)


def test_a_hostile_title_and_transcript_stay_text(code, qwen_starts):
    QwenSession(code.folder).talk(HOSTILE, HOSTILE).title(HOSTILE)
    row = code.row(HOSTILE)
    assert_text_only(row)
    assert_text_only(code.tooltip(row.locator(".label-name")))

    code.search("")
    assert_text_only(code.choices.locator(".label-name").first)
    assert_text_only(code.choices.locator(".quick-input-list-label-meta"))
    assert_text_only(code.tooltip(code.choices.locator(".quick-input-list-label-meta")), "$(bug)")
    code.keyboard.press("Enter")

    assert_text_only(code.reader.locator("header"))
    assert_text_only(code.document, f"<img src={IMAGE}> <b>x</b> [image: i]")
    expect(code.document.locator("a, script, [href], [src], [onclick]")).to_have_count(0)
    assert_text_only(code.tab, START)
    assert_text_only(code.tooltip(code.tab), START)
    code.keyboard.press("Control+P")
    assert_text_only(code.choices.first, START)
    code.close_picker()

    assert IMAGE not in code.requested
    # Were the Markdown library to let markup through, the page's policy would still stop it.
    assert code.document.evaluate(SLIP_IN, IMAGE) == ["img-src", "script-src-attr"]

    press(code.reader, "Pin")
    assert_text_only(code.notification("Pinned"), START)
    code.clear_notifications()
    code.use_row_action(HOSTILE, "Rename session")
    expect(code.input).to_have_value(HOSTILE)
    assert_text_only(code.picker.locator(".quick-input-title"), START)
    code.answer("A name that you type", f"{START} again")
    assert_text_only(code.notification("Renamed"), f"{START} again")
    code.chat.execute("notifications.hideList")
    press(code.reader, "Resume")
    assert_text_only(code.page.locator(".part.panel .single-terminal-tab"), START)
