import asyncio
import itertools
import json
import random
import threading

import psutil
import pytest

from tests.support.client import EXCHANGE, eventually, exchange
from tests.support.model import TITLE, titled
from tests.support.qwen import QwenSession, assert_whole, fed_path, records, titles
from tests.support.wire import Wire


@pytest.mark.parametrize("seed", range(3))
def test_kill_at_any_moment_loses_nothing_that_was_acknowledged(cli, project, seed):
    chance = random.Random(seed)
    closed, running = QwenSession(project).talk(), QwenSession(project).talk()
    entry = running.register()
    numbers = itertools.count()
    messages, acknowledged, sent = [], {}, {}

    def work(wire, session_id):
        number = next(numbers)
        if session_id == "s1" and (not messages or chance.random() < 0.6):
            message = {"role": "user", "text": f"{number} " + "x" * chance.choice([1, 50_000])}
            assert "result" in wire.ask("session/turn", {"sessionId": "s1", "messages": [message]})
            messages.append(message["text"])
        else:
            sent.setdefault(session_id, []).append(title := f"Name {number}")
            assert "result" in wire.ask("session/rename", {"sessionId": session_id, "title": title})
            acknowledged[session_id] = title

    for _ in range(4):
        with Wire() as wire:
            for session_id in ("s1", closed.id, running.id):
                work(wire, session_id)
            # Each other round, the held title is on its way to the agent when the kill comes.
            entry.unlink() if entry.exists() else running.register()
            family = [server := psutil.Process(wire.process.pid), *server.children()]
            threading.Timer(chance.uniform(0, 0.15), lambda f=family: [p.kill() for p in f]).start()
            with pytest.raises((EOFError, BrokenPipeError)):  # noqa: PT012
                while True:
                    work(wire, chance.choice(["s1", "s1", closed.id, running.id]))

    entry.unlink(missing_ok=True)
    rows = {
        row["sessionId"]: row
        for row in json.loads(cli("list", "--all", "--json").stdout)["sessions"]
    }
    for session_id, title in acknowledged.items():
        row = rows[session_id]
        assert row["title"] in sent[session_id][sent[session_id].index(title) :]
        assert titles(row["path"])[-1] == {"customTitle": row["title"], "titleSource": "manual"}
        assert_whole(row["path"])
    stored = [r["message"]["parts"][0]["text"] for r in records(fed_path()) if "message" in r]
    assert [text for text in stored if text in messages] == messages


async def test_dead_servers_claim_blocks_nobody_and_its_indexer_ends(serve, model):
    model.holding = True
    doomed, survivor = await serve(model.settings), await serve(model.settings)
    await doomed.turn()
    await model.call()
    indexer = doomed.indexer()
    doomed.process.kill()
    await doomed.process.wait()
    assert await survivor.turn() == "started"
    await eventually(lambda: has_ended(indexer))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("seed", range(2))
async def test_guess_never_lands_on_a_typed_name(serve, cli, model, project, seed):
    chance = random.Random(seed)
    model.default = lambda call: threading.Event().wait(chance.uniform(0, 0.05)) or titled()
    servers = await asyncio.gather(*(serve(model.settings) for _ in range(4)))
    found = [QwenSession(project).user() for _ in range(12)]
    fed = [f"s{number}" for number in range(12)]
    for name in fed:
        await servers[0].turn(name, EXCHANGE[:1])

    async def race(name, session):
        reply = session.assistant() if session else None
        turns = [] if reply else [server.turn(name, exchange("More")) for server in servers]
        turning = asyncio.gather(*turns)
        await asyncio.sleep(chance.uniform(0, 0.3))  # The seeded moment of the rename.
        if name in (fed[0], found[0].id):
            assert (await asyncio.to_thread(cli, "rename", name, "Typed")).returncode == 0
        else:
            await chance.choice(servers).rename(name, title="Typed")
        await turning

    flags = ["--model", "compatible:scripted", "--base-url", model.url]
    await asyncio.gather(
        *(race(session.id, session) for session in found),
        *(race(name, None) for name in fed),
        servers[1].command("title-lsp.titleAll", redo=True),
        asyncio.to_thread(cli, "title", "--yes", "--redo", *flags),
    )
    for server in servers:
        await server.attempts_under_way(0)
        assert {row["title"] for row in (await server.rows()).values()} == {"Typed"}
    for path in [*(session.path for session in found), *map(fed_path, fed)]:
        names = [title["customTitle"] for title in titles(path)]
        assert TITLE not in names[names.index("Typed") :]
        assert_whole(path)
    assert model.calls
