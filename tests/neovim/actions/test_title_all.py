import re

import pytest

from tests.support.model import TITLE, failing
from tests.support.qwen import PROMPT, QwenSession
from title_lsp.providers.catalog import PROVIDERS

pytestmark = pytest.mark.editors

COMPATIBLE = PROVIDERS["compatible"].display_name


def test_it_says_where_text_goes_and_sends_none_without_a_yes(project, model, nvim):
    QwenSession(project).talk()
    QwenSession(project).talk()
    QwenSession(project).talk().title("Named")
    nvim.setup(settings=model.settings)
    nvim.command("TitleLsp title-all")
    menu = nvim.menu()
    assert menu["prompt"].startswith("Title 2 sessions with compatible:scripted at 127.0.0.1")
    assert menu["prompt"].endswith(nvim.ask("session/describe")["sends"])
    nvim.choose(menu["lines"].index("No") + 1)

    nvim.command("TitleLsp title-all")
    assert nvim.menu() == menu
    assert model.calls == []
    nvim.choose(menu["lines"].index("Yes") + 1)
    nvim.notice("Titled 2 sessions.")
    listed = nvim.call("list")["sessions"]
    assert sorted(row["title"] for row in listed) == [TITLE, TITLE, "Named"]
    nvim.command("TitleLsp title-all")
    nvim.notice("Every session has a title.")
    nvim.command("TitleLsp title-all --redo")
    assert nvim.menu() == menu
    nvim.command("TitleLsp undo")
    nvim.notice("Undone for 2 sessions.")
    assert [row["title"] for row in nvim.call("list")["sessions"] if "title" in row] == ["Named"]


def test_progress_shows_and_cancel_keeps_what_is_done(project, model, nvim):
    QwenSession(project).talk()
    QwenSession(project).talk()
    model.holding = True
    nvim.setup(settings=model.settings)
    nvim.command("TitleLsp")
    nvim.keys("A")
    nvim.menu()
    nvim.choose(1)
    model.wait_for_call(1).release()
    unfinished = model.wait_for_call(2)
    nvim.until(lambda: "titling 1 of 2" in nvim.winbar())
    nvim.command("TitleLsp cancel")
    assert unfinished.hung_up.wait(60)
    nvim.until(lambda: "2 sessions" in nvim.winbar())
    nvim.until(lambda: sorted(line[0] for line in nvim.sidebar()) == [" ", "~"])
    assert nvim.notices("error") == []


def test_the_built_in_titler_is_described_honestly(project, nvim):
    QwenSession(project).talk()
    nvim.command("TitleLsp model")
    nvim.answer("Built-in titler: sends nothing, and adds nothing to a label")
    nvim.notice("Titles now come from builtin.")
    nvim.command("TitleLsp title-all")
    prompt = nvim.menu()["prompt"]
    assert prompt.startswith("Title 1 session with builtin? Nothing leaves this machine.")
    assert "adds nothing to a label" in prompt


def test_stale_titles_are_marked_and_renewed(project, model, nvim):
    stale, typed = QwenSession(project).talk(), QwenSession(project).talk()
    for session, title in (stale, ("Early", "auto")), (typed, ("Mine", "manual")):
        session.title(*title)
        for _ in range(6):
            session.talk()
    QwenSession(project).talk()
    nvim.setup(settings={**model.settings, "autoTitle": False})
    nvim.command("TitleLsp")
    assert nvim.row("Early").startswith("↻")
    nvim.indexed()
    nvim.keys("A")
    assert nvim.answer("Yes, and renew 1 stale title (2 calls, about ")["lines"][0] == "Yes"
    nvim.notice("Titled 2 sessions.")
    assert nvim.titles() == [TITLE, TITLE, "Mine"]
    nvim.keys("u")
    nvim.row("↻ Early")
    assert "stale · 7 turns · main" in nvim.facts()


def test_a_run_that_the_server_does_not_finish_says_how_far_it_got(project, model, nvim):
    QwenSession(project).talk()
    QwenSession(project).talk()
    model.holding = True
    nvim.setup(settings=model.settings)
    nvim.command("TitleLsp")
    nvim.keys("A")
    nvim.answer("Yes")
    model.wait_for_call(1).release()
    nvim.until(lambda: "titling 1 of 2" in nvim.winbar())
    nvim.keys("u")
    nvim.notice("Titling is still under way.")
    nvim.servers()[0].kill()
    nvim.notice("Titling stopped after 1 of 2.")
    nvim.keys("u")
    nvim.notice("Back to no title")
    assert nvim.titles() == ["", ""]


def test_the_offer_chooses_tries_states_the_cost_and_titles(project, model, launch, programs):
    QwenSession(project).talk()
    QwenSession(project).talk()
    nvim = launch(programs)
    nvim.command("TitleLsp")
    nvim.shows("2 sessions could have a title. Nothing is sent until you agree. A: choose a model.")
    nvim.keys("Ggg")
    nvim.until(lambda: "2 sessions could have a title." in nvim.screen())

    model.script = [failing(401, "wrong key")]
    nvim.will_type("scripted", model.url, None, None, None, None)
    nvim.keys("A")
    menu = nvim.answer(COMPATIBLE)
    assert menu["lines"][0].startswith("Claude Code: excerpts go to")
    assert not [line for line in menu["lines"] if line.startswith(("Codex", "Built-in"))]
    nvim.notice("compatible:scripted was not saved.")
    nvim.keys("A")
    nvim.answer(COMPATIBLE)
    assert f'It called a sample "{TITLE}"' in nvim.answer("Yes")["prompt"]
    menu = nvim.menu()
    assert re.search(r"\? 2 calls, about [\d,]+ tokens\. ", menu["prompt"])
    nvim.shows(menu["prompt"])
    assert [PROMPT in call.user_text for call in model.calls] == [False, False]
    nvim.choose(1)
    nvim.until(lambda: nvim.labels() == [TITLE, TITLE])
    nvim.until(lambda: nvim.virtual_lines("TitleLspNotice") == [])


def test_a_no_to_the_offer_is_remembered(project, launch):
    QwenSession(project).talk()
    nvim = launch()
    nvim.command("TitleLsp pick")
    nvim.shows(":TitleLsp title-all: choose a model.")
    nvim.menu()
    nvim.choose(None)
    nvim.command("TitleLsp")
    nvim.shows("gA: no, thanks.")
    nvim.keys("gA")
    nvim.until(lambda: nvim.virtual_lines("TitleLspNotice") == [])

    later = launch()
    later.command("TitleLsp pick")
    later.menu()
    assert later.lua("Observed.lines('title-lsp-banner')") == []


def test_a_key_typed_in_place_of_its_variable_goes_nowhere(model, nvim):
    nvim.will_type("scripted", model.url, "sk-abc123")
    nvim.command("TitleLsp model")
    nvim.answer(COMPATIBLE)
    assert "sk-abc123" not in nvim.notice("and not the key")
    assert model.calls == []
