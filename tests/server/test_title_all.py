import time

import pytest

from tests.support.client import reason, refusal
from tests.support.model import TITLE, failing, titled
from tests.support.qwen import QwenSession, debug_lines, titles

TITLE_ALL = "title-lsp.titleAll"


def backlog(project, count):
    """Newest first."""
    return [
        QwenSession(project, time=f"2026-01-{28 - n}T00:00:00Z").talk(f"Fix coupon bug {n} now")
        for n in range(count)
    ]


class counts(dict):
    """Equal to any result that has these counts."""

    def __init__(self, untitled, titled, failed=0):
        super().__init__(untitled=untitled, titled=titled, failed=failed)

    def __eq__(self, result):
        return self.items() <= result.items()


async def test_counts_titles_the_newest_and_continues(serve, model, project, home):
    sessions = backlog(project, 5)
    skipped = [
        QwenSession(project, headless=True).talk(),
        QwenSession(project).talk().title("Mine"),
        QwenSession(project).talk().title("Theirs", "auto"),
        QwenSession(home / "blog").talk(),
    ]
    before = [session.path.read_bytes() for session in skipped]
    client = await serve(model.settings)
    assert await client.command(TITLE_ALL, dryRun=True) == counts(5, 0)
    assert await client.command(TITLE_ALL, dryRun=True, scope="all") == counts(6, 0)
    assert await client.command(TITLE_ALL, dryRun=True, agents=["editor"]) == counts(0, 0)
    assert (model.calls, client.progress) == ([], [])

    assert await client.command(TITLE_ALL, limit=2) == counts(2, 2)
    assert [len(titles(session.path)) for session in sessions] == [1, 1, 0, 0, 0]
    assert [report.value.get("message", report.value["kind"]) for report in client.progress] == [
        "begin",
        "0 of 2",
        "1 of 2",
        "2 of 2",
        "end",
    ]
    assert await client.command(TITLE_ALL) == counts(3, 3)
    assert (len(model.calls), len(client.titles)) == (5, 5)
    assert [session.path.read_bytes() for session in skipped] == before


@pytest.mark.parametrize(("provider", "at_once"), [("compatible", 4), ("ollama", 1)])
@pytest.mark.parametrize("route", ["request", "progress"])
async def test_limit_on_calls_and_cancel(serve, model, project, provider, at_once, route):
    sessions = backlog(project, 8)
    model.holding = True
    client = await serve({**model.settings, "fastModel": f"{provider}:scripted"})
    running = client.command(TITLE_ALL, "k")
    await model.call(at_once)
    client.cancel("k") if route == "request" else client.cancel_progress(client.progress[0].token)
    assert (await refusal(running)).code == -32800
    for call in model.calls:
        await call.closed()
    assert len(model.calls) == at_once
    assert not any(titles(session.path) for session in sessions)


async def test_waiting_user_goes_before_the_backlog(serve, model, project):
    backlog(project, 3)
    wanted = QwenSession(project).talk("Fix coupon zebra").title("Old")
    model.holding = True
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    running = client.command(TITLE_ALL)
    await model.call()
    renaming = client.rename(wanted.id, auto=True)
    await client.attempts_under_way(2)
    model.release_all()
    await renaming, await running
    assert "zebra" not in model.calls[-1].user_text


async def test_rate_limit_pauses_every_call_and_fails_no_session(serve, model, project):
    backlog(project, 6)
    answered = []

    def answer(call):
        answered.append(time.monotonic())
        return failing(429, retry_after="1") if len(answered) <= 4 else titled()

    model.default, model.holding = answer, True
    running = (await serve(model.settings)).command(TITLE_ALL)
    await model.call(4)
    model.release_all()
    assert await running == counts(6, 6)
    assert len(answered) == 10
    assert answered[4] - answered[0] >= 1


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (failing(401), 1),
        (failing(500), 5),
        (failing(429, retry_after="0"), 5),
        (failing(429, retry_after="86400"), 1),
    ],
)
async def test_stops_with_the_reason(serve, model, project, reply, calls):
    backlog(project, 9)
    model.script, model.default = [titled()], reply
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    error = await refusal(client.command(TITLE_ALL))
    assert error.data["reason"] == "model_error"
    assert "1 of 9" in error.message
    assert str(reply.status) in error.message
    assert len(model.calls) == 1 + calls


async def test_bad_titles_and_scattered_failures_do_not_stop_it(serve, model, project):
    sessions = backlog(project, 15)
    model.script = [*[failing()] * 4, titled(), *[failing()] * 4, *[titled("word " * 30)] * 5]
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    result = await client.command(TITLE_ALL)
    failures = result.pop("failures")
    assert result == counts(15, 2, 13)
    assert [each["sessionId"] for each in failures] == [s.id for s in sessions[:4] + sessions[5:14]]
    assert (failures[0]["label"], "500" in failures[0]["message"]) == ("Fix coupon bug 0 now", True)
    assert "model_error" in debug_lines(sessions[0].id)[0]


async def test_redo_upgrades_our_guesses_and_nothing_else(serve, model, project):
    guessed, asked, typed, renamed_there = backlog(project, 4)
    theirs = QwenSession(project).talk().title("Theirs", "auto")
    client = await serve({"fastModel": "builtin", "autoTitle": False})
    await client.turn()
    assert await client.command(TITLE_ALL) == counts(5, 5)
    await client.rename(asked.id, auto=True)
    await client.rename(typed.id, title="Mine")
    renamed_there.title("Typed there")
    await client.title_of(renamed_there.id, title="Typed there")

    client.configure(**model.settings)
    assert await client.command(TITLE_ALL) == counts(0, 0)
    assert await client.command(TITLE_ALL, redo=True) == counts(2, 2)
    rows = await client.rows()
    assert {name for name, row in rows.items() if row["title"] == TITLE} == {guessed.id, "s1"}
    assert (rows[guessed.id]["held"], rows[theirs.id]["title"]) == (False, "Theirs")


async def test_rename_during_the_run_wins_and_the_run_goes_on(serve, model, project):
    first, _ = backlog(project, 2)
    model.holding = True
    client = await serve({**model.settings, "fastModel": "ollama:scripted"})
    running = client.command(TITLE_ALL)
    await model.call()
    await client.rename(first.id, title="Mine")
    model.release_all()
    assert await running == counts(2, 1)
    assert [title["customTitle"] for title in titles(first.path)] == ["Mine"]


async def test_needs_a_model_and_ends_with_the_server(serve, model, project):
    backlog(project, 6)
    client = await serve()
    assert await reason(client.command(TITLE_ALL)) == "no_fast_model"
    model.holding = True
    client.configure(**model.settings)
    running = client.command(TITLE_ALL)
    await model.call()
    await client.lsp.shutdown_async(None)
    assert await reason(running) == "aborted"
