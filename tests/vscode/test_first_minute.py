import pytest

from tests.support.model import TITLE
from tests.support.qwen import QwenSession
from tests.vscode.waiting import expect
from tests.vscode.workbench import press

pytestmark = pytest.mark.editors


def test_one_action_chooses_a_model_states_the_cost_and_titles_in_a_batch(new_user, home):
    code = new_user
    (home / "bin").mkdir()
    (home / "bin" / "codex").touch(0o755)
    code.chat.call("provideModels", title=TITLE, queries=["coupon"])
    for _ in range(3):
        QwenSession(code.folder, time="2026-01-01T10:00:00Z").talk()
    code.sidebar.get_by_text("Title 3 sessions…").click()
    expect(code.choice_labels.first).to_have_text("Codex")
    expect(code.picker).not_to_contain_text("Built-in")
    code.choose("Scripted mini (tests)")
    press(code.dialog, "Use this model")
    expect(code.dialog).to_contain_text("Cost: 1 call, about")
    assert len(code.chat.call("asked")) == 1, "only the sample is sent before the user agrees"
    press(code.dialog, "Title sessions")
    expect(code.rows.filter(has_text=TITLE)).to_have_count(3)
    expect(code.groups).to_have_text(["Older"])
    assert len(code.chat.call("asked")) == 2

    code.search("voucher")
    code.choose("Search in other words")
    expect(code.choices.filter(has_text=TITLE)).to_have_count(3)


def test_a_no_is_remembered(new_user):
    code = new_user
    QwenSession(code.folder).talk()
    expect(code.groups).to_have_text(["Title 1 session…", "Today"])
    code.groups.first.hover()
    press(code.sidebar, "Do not offer titles again")
    expect(code.groups).to_have_text(["Today"])
    code.chat.execute("titleLsp.restartServer")
    QwenSession(code.folder).talk()
    expect(code.rows).to_have_count(2)
    expect(code.groups).to_have_text(["Today"])


def test_a_blocked_editor_model_is_reported_as_one_that_cannot_work(code):
    code.chat.call("provideModels", blocked="Your organisation has blocked this model.")
    code.chat.configure(fastModel="editor")
    code.chat.feed("first")
    # A background failure that may pass is retried in silence, and shows no notification.
    warning = code.notification("Your organisation has blocked this model.")
    expect(warning.get_by_role("button", name="Choose fast model")).to_be_visible()


def test_a_stale_title_is_marked_and_renewed(code, model):
    code.chat.use_model(model)
    for title, source in (("Early guess", "auto"), ("Typed", "manual")):
        session = QwenSession(code.folder).title(title, source).talk()
        for number in range(8):
            session.talk(f"Now do step {number} of the migration")
    expect(code.row("Early guess")).to_contain_text("stale · Qwen Code")
    code.run("Renew stale titles")
    press(code.dialog, "Renew 1 stale title")
    expect(code.labels).to_have_text(["Typed", TITLE])
    expect(code.row(TITLE)).to_contain_text("auto · Qwen Code")
