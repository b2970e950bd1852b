"""Title-all sends agents and the editor's model many sessions in a call."""

import asyncio
import json
import random

import pytest

from tests.providers.agents import all_calls, install_stand_ins
from tests.support.claude import ClaudeSession
from tests.support.client import refusal
from tests.support.codex import CodexSession
from tests.support.gemini import GeminiSession
from tests.support.library import Shelf
from tests.support.model import batch_in, editor_answer
from tests.support.qwen import QwenSession, titles
from title_lsp.app.cancellation import Token
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.app.titles.selecting import BacklogRequest

TITLE_ALL = "title-lsp.titleAll"


def prompt(number):
    return f"Fix the coupon bug number {number}"


def backlog(project, count):
    """Newest first."""
    return [QwenSession(project).talk(prompt(n)) for n in reversed(range(count))][::-1]


def stored(sessions):
    return [next((each["customTitle"] for each in titles(s.path)), None) for s in sessions]


class Editor:
    """Lends its model. `spoil` may change a batch's answer, and `gate` holds every answer."""

    def __init__(self, client, spoil=lambda answers: answers):
        self.asked, self.gate, self._arrived = [], asyncio.Event(), asyncio.Queue()
        self.gate.set()

        @client.lsp.feature("session/complete")
        async def complete(params):
            messages = [{"content": message.content} for message in params.messages]
            self.asked.append(messages[-1]["content"])
            self._arrived.put_nowait(None)
            await self.gate.wait()
            answer = json.loads(editor_answer({"messages": messages})["text"])
            if "titles" in answer:
                answer["titles"] = spoil(answer["titles"])
            return {"text": json.dumps(answer)}

    async def wait_for_calls(self, number):
        for _ in range(number):
            await asyncio.wait_for(self._arrived.get(), 60)

    def sizes(self):
        return sorted((len(batch_in(text) or [text]) for text in self.asked), reverse=True)


async def test_batches_of_twenty_newest_first_and_one_undo(serve, project):
    sessions = backlog(project, 45)
    client = await serve({"fastModel": "editor"})
    editor = Editor(client, lambda answers: random.Random(1).sample(answers, len(answers)))
    estimate = await client.command(TITLE_ALL, dryRun=True)
    assert (estimate["calls"], estimate["inputTokens"] > 45 * 100, editor.asked) == (3, True, [])

    result = await client.command(TITLE_ALL)
    assert (result["titled"], editor.sizes()) == (45, [20, 20, 5])
    assert stored(sessions) == [prompt(n) for n in range(45)]
    assert (prompt(44) in editor.asked[-1], client.progress[-2].value["message"]) == (
        True,
        "45 of 45",
    )
    assert (await client.request("session/undo", change=result["change"]))["restored"] == 45


@pytest.mark.parametrize(
    "spoil",
    [
        lambda answers: answers[1:],
        lambda answers: [{**answers[0], "id": 2}, *answers[1:]],
        lambda answers: [*answers, {**answers[0], "id": 2}],
        lambda answers: [{**each, "id": each["id"] - 1} for each in answers],
        lambda answers: [{**each, "id": each["id"] + 1} for each in answers],
        lambda answers: [{**each, "title": answers[0]["title"]} for each in answers],
        lambda answers: [each["title"] for each in answers[::-1]],
    ],
    ids=["missing", "moved", "repeated", "from-zero", "from-two", "all-the-same", "no-ids"],
)
async def test_a_title_never_lands_on_another_session(serve, project, spoil):
    sessions = backlog(project, 4)
    client = await serve({"fastModel": "editor"})
    Editor(client, spoil)
    await client.command(TITLE_ALL)
    assert stored(sessions) == [prompt(n) for n in range(4)]


async def test_sessions_that_drop_out_of_a_batch_shift_no_title(serve, project):
    sessions = backlog(project, 46)
    client = await serve({"fastModel": "editor"})
    editor = Editor(client)
    editor.gate.clear()
    running = client.command(TITLE_ALL)
    await editor.wait_for_calls(2)
    for number in (0, 41):
        await client.rename(sessions[number].id, title="Mine")
    await client.request("session/mark", sessionId=sessions[42].id, hidden=True)
    deleted = [sessions.pop(number) for number in (43, 2)]
    for session in deleted:
        session.path.unlink()
    editor.gate.set()
    assert ((await running)["titled"], (await running)["failed"]) == (41, 0)
    expected = {n: prompt(n) for n in range(46) if n not in (2, 43)}
    assert stored(sessions) == list((expected | {0: "Mine", 41: "Mine", 42: None}).values())
    assert prompt(42) not in "".join(editor.asked)


async def test_a_session_hidden_while_its_batch_is_out_is_not_asked_for_again(serve, project):
    sessions = backlog(project, 3)
    client = await serve({"fastModel": "editor"})
    editor = Editor(client, lambda answers: answers if len(editor.asked) > 1 else answers[:2])
    editor.gate.clear()
    running = client.command(TITLE_ALL)
    await editor.wait_for_calls(1)
    await client.request("session/mark", sessionId=sessions[2].id, hidden=True)
    editor.gate.set()
    await running
    assert stored(sessions) == [prompt(0), prompt(1), None]
    assert prompt(2) not in "".join(editor.asked[1:])


async def test_cancel_stores_nothing_and_frees_every_session(serve, project):
    sessions = backlog(project, 5)
    client = await serve({"fastModel": "editor"})
    editor = Editor(client)
    editor.gate.clear()
    running = client.command(TITLE_ALL, "run")
    await editor.wait_for_calls(1)
    client.cancel("run")
    assert ((await refusal(running)).code, stored(sessions)) == (-32800, [None] * 5)
    editor.gate.set()
    assert (await client.command(TITLE_ALL))["titled"] == 5


async def test_each_agent_and_home_has_its_own_batch(serve, project, home, cli):
    install_stand_ins("claude", "qwen", says=None)
    work = home / "claude-work"
    for number in range(2):
        ClaudeSession(project).talk(f"Fix the private coupon {number}")
        ClaudeSession(project, base=work).talk(f"Fix the company coupon {number}")
        QwenSession(project).talk(f"Fix the qwen coupon {number}")
    (home / ".qwen/settings.json").write_text('{"fastModel": "qwen-flash"}')
    CodexSession(project).talk(), GeminiSession(project).talk()
    (config := home / "title-lsp/config.toml").parent.mkdir()
    config.write_text(f'fastModel = "agent"\nhomes = {{claude = ["{work}"]}}\n')
    plan = cli("title").stdout
    assert all(words in plan for words in ("6 sessions", "about 3 calls", "left out")), plan

    client = await serve()
    result = await client.command(TITLE_ALL)
    assert (result["untitled"], result["titled"]) == (6, 6)
    await client.rename(ClaudeSession(project, base=work).talk("Fix the company tax").id, auto=True)

    def seen(call):
        words = [word for word in ("private", "company", "the qwen") if word in call["input"]]
        return call["name"], call["variables"].get("CLAUDE_CONFIG_DIR", ""), *words

    assert sorted(map(seen, all_calls())) == [
        ("claude", "", "private"),
        *[("claude", str(work), "company")] * 2,
        ("qwen", "", "the qwen"),
    ]


async def test_a_rate_limit_pauses_the_batch_and_then_sends_it_whole(project):
    install_stand_ins("claude", fails="API Error: 429 Too Many Requests")
    sessions, seen = [ClaudeSession(project).talk(prompt(n)) for n in range(3)], []

    def progress(now):
        seen.append((now.done, now.waiting > 0))
        if now.waiting:
            install_stand_ins("claude", says=None)

    shelf = Shelf(fastModel="agent")
    library = shelf.open()
    run = await library.plan_titles(BacklogRequest(EVERYTHING))
    result = await library.closing(run.run(Token(), progress))
    assert (result["failed"], len(all_calls())) == (0, 2)
    assert seen == [(0, False), (0, True), (1, False), (2, False), (3, False)]
    assert [shelf.title(each)[0] for each in sessions] == [prompt(n) for n in range(3)]
