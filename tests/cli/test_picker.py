import asyncio
import os
from contextlib import asynccontextmanager
from unittest import mock

import pytest

from tests.support.claude import ClaudeSession
from tests.support.client import eventually
from tests.support.library import Shelf
from tests.support.model import TITLE, reworded
from tests.support.qwen import QwenSession, titles
from title_lsp.app.library import Library
from title_lsp.app.sessions.filters import Filters
from title_lsp.app.titles.rename_args import Typed
from title_lsp.cli.picker.app import Picker
from title_lsp.session import FedMessage

HOSTILE = "[red]x[/red] [@click=app.quit]y[/] [z](http://x) <http://x/%1b> &#x202e; <b>w</b>"


class Screen:
    def __init__(self, pilot):
        self.app, self.press = pilot.app, pilot.press

    def segments(self):
        return [list(strip) for strip in self.app.screen._compositor.render_strips()]

    def text(self):
        return "\n".join("".join(each.text for each in line) for line in self.segments())

    async def shows(self, *texts, without="\0"):
        def is_shown():
            return all(text in (screen := self.text()) and without not in screen for text in texts)

        try:
            await eventually(is_shown)
        except TimeoutError:
            pytest.fail(f"No {texts} in:\n{self.text()}")

    async def type(self, text):
        await self.press("ctrl+u")
        # The pilot would wait after each key for the whole machine to be idle.
        for key in text:
            self.app.simulate_key(key)

    async def command(self, name):
        await self.press("ctrl+k")
        await self.shows("Commands")
        await self.type([*name, "enter"])


@asynccontextmanager
async def picking(project, query="", **settings):
    picker = Picker(Library(settings, folders=[str(project)]), Filters(), query)
    async with picker.run_test(size=(80, 24)) as pilot:
        yield Screen(pilot)


async def test_typing_ranks_and_the_preview_steps_through_matches(project, home):
    long = ClaudeSession(project).talk("Build the webhook queue", "**Started**")
    for number in range(300):
        long.talk(f"Step {number}", "The zebra crossing" if number in (100, 250) else "Done")
    long.blocks({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make okapi"}})
    QwenSession(home / "blog").talk("Write about the tapir")
    QwenSession(project).talk("结账页面加载很慢")
    async with picking(project) as screen:
        await screen.shows(
            "2 sessions in this project", "结账页面", "title-lsp setup", without="scanning"
        )
        await screen.type("zebar")
        await screen.shows("1 session", "match 1 of 2", "Step 101")
        await screen.press("ctrl+n")
        await screen.shows("match 2 of 2", "Step 251")
        await screen.type("okapi")
        await screen.shows("$ make okapi")
        await screen.type("tapir")
        await screen.shows("0 sessions", "1 in others")
        await screen.press("ctrl+a")
        await screen.shows("1 session in all projects", "blog")
        await screen.type("agent:claude")
        await screen.shows("Started", without="**")
        await screen.press("enter")
        await eventually(lambda: screen.app.return_value)
    assert screen.app.return_value.session.id == long.id


async def test_keys_act_on_the_chosen_row(project, model, monkeypatch):
    monkeypatch.chdir(project)
    older, newer = (
        QwenSession(project).talk("Fix the cart"),
        QwenSession(project).talk("Fix the tax"),
    )
    async with picking(project, **model.settings) as screen:
        await screen.shows("2 sessions", without="scanning")
        await screen.press("down", "ctrl+r")
        await screen.shows("A name for")
        await screen.type([*"Mine", "enter"])
        await screen.shows('is now "Mine"')
        await screen.press("ctrl+t")
        await screen.shows("▌ ★ Mine", "  Fix the tax")
        await screen.press("ctrl+g")
        await screen.shows('Replace the name "Mine"')
        await screen.press("enter")
        await screen.shows(f"★ {TITLE}")
        await screen.press("ctrl+z")
        await screen.shows("★ Mine")
        await screen.press("ctrl+y")
        await screen.shows("Copied")
        assert screen.app.clipboard == f"cd {project} && qwen --resume {older.id}"
        await screen.press("ctrl+e")
        await screen.shows("mine.md")
        await screen.press("enter")
        await screen.shows("Exported")
        await screen.press("ctrl+x")
        await screen.shows("1 session in")
    assert "Fix the cart" in (project / "mine.md").read_text()
    assert [title["customTitle"] for title in titles(older.path)] == ["Mine", TITLE, "Mine"]
    assert titles(newer.path) == []


async def test_text_stays_text_and_a_fed_session_opens_for_reading(project):
    library = await asyncio.to_thread(Shelf().open)
    said = [FedMessage("user", [{"text": HOSTILE.replace(" <", "\n<") + "\x1b]0;owned\x07"}])]
    library.recorder.record("chat", said, str(project), True)
    await library.titles.rename(library.find("chat"), Typed(HOSTILE[:36]))
    async with picking(project) as screen:
        await screen.shows(*HOSTILE.split(), without="owned")
        assert screen.text().count(HOSTILE[:36]) == 3
        styles = [each.style for line in screen.segments() for each in line if each.style]
        assert not [style for style in styles if style.link or "@click" in style.meta]
        await screen.press("enter")
        await screen.shows("open for reading")
    assert screen.app.return_value is None


async def test_undo_takes_back_a_hide_and_leaves_the_next_rows_title(project):
    titled = QwenSession(project).talk("Fix the cart")
    QwenSession(project).talk("Say hello")
    library = await asyncio.to_thread(Shelf().open)
    await library.rename(library.find(titled.id), Typed("Cart"))
    async with picking(project) as screen:
        await screen.shows("2 sessions", without="scanning")
        await screen.press("ctrl+x")
        await screen.shows("1 session in", "▌ Cart")
        await screen.press("ctrl+z")
        await screen.shows("2 sessions", "Unhid 1 session", "▌ Cart")
        await screen.press("ctrl+z")
        await screen.shows('Take back the title "Cart"?')
        await screen.press("escape")
        await screen.command("redo")
        await screen.shows("1 session in", "Hid 1 session")
    assert [title["customTitle"] for title in titles(titled.path)] == ["Cart"]


async def test_selected_rows_are_changed_together_and_undone_together(project, model, monkeypatch):
    monkeypatch.chdir(project)
    for number in range(40):
        QwenSession(project).talk(f"Say hello {number}")
    for request in ("Fix the cart", "Fix the tax"):
        QwenSession(project).talk(request).talk("Now test it")
    async with picking(project, autoTitle=False, **model.settings) as screen:
        await screen.shows("42 sessions", without="scanning")
        await screen.type("is:short")
        await screen.press("ctrl+l", "ctrl+x")
        await screen.shows("Hid 40 sessions", "\n0 sessions in")
        await screen.press("ctrl+z")
        await screen.shows("40 sessions in")
        await screen.type("fix")
        await screen.press("ctrl+s", "ctrl+s")
        await screen.shows("2 selected")
        await screen.press("ctrl+e")
        await screen.shows("Export 2 sessions")
        await screen.press("enter")
        await screen.shows("Exported")
        await screen.press("ctrl+g")
        await screen.shows("Title 2 sessions", "2 calls")
        await screen.press("enter")
        await screen.shows("Titled 2 sessions", TITLE)
        await screen.press("ctrl+z")
        await screen.shows("Restored 2 titles", without=TITLE)
    exported = (project / "sessions.md").read_text()
    assert "Fix the cart" in exported
    assert "Fix the tax" in exported


async def test_the_first_minute_sends_nothing_before_a_yes(project, model):
    QwenSession(project).talk("Fix the okapi")
    async with picking(project) as screen:
        await screen.shows("^G chooses a model", without="scanning")
        await screen.press("ctrl+g")
        await screen.shows("What should make the titles?")
        await screen.type([*"ollama", "enter"])
        await screen.shows("Its URL")
        await screen.type([*model.url, "enter"])
        await screen.shows("The model's name")
        await screen.type([*"small", "enter"])
        await screen.shows("Try ollama:small")
        assert model.calls == []
        await screen.press("enter")
        await screen.shows("Title 1 session", "input tokens")
        assert ["okapi" in call.user_text for call in model.calls] == [False]
        await screen.press("enter")
        await screen.shows(f"▌ {TITLE}")


async def test_a_no_to_titles_is_remembered(project):
    QwenSession(project).talk("Fix the cart")
    async with picking(project) as screen:
        await screen.shows("^G chooses a model", without="scanning")
        await screen.press("ctrl+g")
        await screen.shows("What should make the titles?")
        await screen.type([*"again", "enter"])
        await screen.shows("1 session", without="model")
    assert Library().describe()["offerTitles"] is False


async def test_typed_text_is_literal_and_each_occurrence_is_a_stop(project):
    typed = "See pkg/__init__.py and w*h*d\n    if okapi:\n        pass" + "\nfiller" * 40
    QwenSession(project).talk(f"{typed}\nsecond okapi\n```python\nthird = okapi\n```")
    async with picking(project, "okapi") as screen:
        await screen.shows("match 1 of 3", "\n    if okapi:", "\nSee pkg/__init__.py and w*h*d")
        await screen.press("ctrl+n", "ctrl+n")
        await screen.shows("match 3 of 3", "\n third = okapi", without="\n        pass")


async def test_other_words_are_asked_for_by_a_key_and_shown(project, model):
    QwenSession(project).talk("The invoice PDF is blank")
    model.default = reworded("invoice blank")
    async with picking(project, "bill empty", autoTitle=False, **model.settings) as screen:
        await screen.shows("0 sessions", "^F tries other words", without="scanning")
        assert model.calls == []
        await screen.press("ctrl+f")
        await screen.shows("1 session", "Also searched", "invoice blank")


async def test_help_recap_fork_and_continue(project, home, monkeypatch):
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin/codex").touch(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    session = ClaudeSession(project).talk("Fix the cart")
    async with picking(project, "since:2020-01-01") as screen:
        await screen.shows("1 session", without="scanning")
        await screen.press("f1")
        await screen.shows("Keys, filters and marks", "Continue it in a different agent")
        await screen.press("escape")
        await screen.command("recap")
        await screen.shows("Recap", "Fix the cart (claude, 1 turn")
        await screen.press("escape", "ctrl+d")
        await screen.shows("in which agent?", "Codex")
        await screen.type([*"codex", "enter"])
        launch = await eventually(lambda: screen.app.return_value)
    assert (launch.session.id, launch.into) == (session.id, "codex")
    async with picking(project) as screen:
        await screen.shows("1 session", without="scanning")
        await screen.command("fork")
        await eventually(lambda: screen.app.return_value)
    assert screen.app.return_value.fork


async def test_outside_a_project_every_project_shows_before_the_scan_ends(project, home):
    QwenSession(project).talk("Fix the cart")
    await asyncio.to_thread(Shelf().open)
    (elsewhere := home / "elsewhere").mkdir()
    with mock.patch.object(Picker, "_go_live"):
        async with picking(elsewhere) as screen:
            await screen.shows("1 session in all projects", "scanning", "Fix the cart")


async def test_a_list_of_choices_shows_its_cursor(project):
    async with picking(project) as screen:
        await screen.press("ctrl+k")
        await screen.shows("Commands")
        await screen.press("down")
        marked = [part.text for line in screen.segments() for part in line if part.style.underline]
        assert "Continue it in a different agent" in "".join(marked)
        assert "Resume the session" not in "".join(marked)
