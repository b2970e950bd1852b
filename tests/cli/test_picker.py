import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.support.claude import ClaudeSession
from tests.support.client import eventually
from tests.support.library import Shelf
from tests.support.model import TITLE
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


@asynccontextmanager
async def picking(project, query="", **settings):
    picker = Picker(Library(settings, folders=[str(project)]), Filters(), query, None)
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
    assert screen.app.return_value.id == long.id
    async with picking(project) as screen:
        await screen.shows("2 sessions", without="scanning")
        assert "setup" not in screen.text()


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
