"""Each limit, under a cap on memory. The suite's time-out is the cap on time."""

import itertools
import os
import random
import threading

import pytest

from tests.support.client import EXCHANGE, eventually, reason
from tests.support.limits import with_memory_cap
from tests.support.model import Reply
from tests.support.qwen import QwenSession, fed_path
from tests.support.wire import Wire, frame, request
from title_lsp.app.library import Library
from title_lsp.system.folders import own_folders

MIB = 2**20
CAPPED = with_memory_cap(300)


def assert_too_large(reply):
    assert (reply["id"], reply["error"]["code"]) == (5, -32602)
    assert reply["error"]["data"] == {"reason": "too_large"}


@pytest.mark.parametrize("id_first", [True, False])
def test_message_past_the_size_limit(id_first):
    head, tail = b'{"jsonrpc":"2.0","method":"session/turn","params":{"id":1,"x":"', b'"}}'
    head, tail = (b'{"id":5,' + head[1:], tail) if id_first else (head, b'"},"id":5}')
    with Wire(CAPPED) as wire:
        wire.send(b"Content-Length: %d\r\n\r\n%b" % (len(head + tail) + 400 * MIB, head))
        for _ in range(400):
            wire.send(b"x" * MIB)
        wire.send(tail)
        assert_too_large(wire.reply())
        assert "result" in wire.ask("session/list")


def test_absurd_length_is_refused_without_waiting_for_it():
    with Wire(CAPPED) as wire:
        wire.send(b'Content-Length: 1000000000000000\r\n\r\n{"jsonrpc":"2.0","id":5,"method":')
        assert_too_large(wire.reply())
        wire.process.stdin.close()
        assert wire.process.wait() == 0


def test_message_just_within_the_size_limit_is_stored():
    message = {"role": "user", "text": "word " * (31 * MIB // 5)}
    with Wire(with_memory_cap(600)) as wire:
        assert "result" in wire.ask("session/turn", {"sessionId": "s1", "messages": [message]})
    assert fed_path().stat().st_size > 31 * MIB


def test_nesting_limit():
    def nested(depth):
        params = b'{"x":' + b"[" * (depth - 2) + b"]" * (depth - 2) + b"}"
        return frame(b'{"jsonrpc":"2.0","id":5,"method":"session/list","params":%b}' % params)

    with Wire(CAPPED) as wire:
        for depth in (201, 1_000_000):
            wire.send(nested(depth))
            assert_too_large(wire.reply())
        wire.send(nested(200))
        assert "result" in wire.reply()


async def test_line_past_the_limit_is_skipped(serve, project):
    session = QwenSession(project).talk("Before").user("zebra " * (6 * MIB)).talk("After")
    client = await serve(command=with_memory_cap(150))
    await client.row(session.id)
    read = await client.request("session/read", sessionId=session.id)
    assert [m["text"] for m in read["messages"] if m["role"] == "user"] == ["Before", "After"]


async def test_four_gigabytes_of_junk_hide_nothing(serve, project):
    session, junk = QwenSession(project).talk(), QwenSession(project, headless=True)
    junk.write(random.Random(0).randbytes(8 * MIB))
    os.truncate(junk.path, 4096 * MIB)
    junk.write(b"\n").talk("After the junk")
    client = await serve(command=with_memory_cap(150))
    rows = await client.rows()
    assert set(rows) == {session.id, junk.id}
    assert rows[junk.id]["firstPrompt"] == "After the junk"


@pytest.mark.parametrize("pace", ["flood", "drip"])
async def test_model_that_never_ends(serve, model, pace):
    drip = (threading.Event().wait(0.05) or b" " for _ in itertools.count())
    model.default = Reply(drip if pace == "drip" else itertools.repeat(b" " * MIB))
    settings = {**model.settings, "timeoutSeconds": 3 if pace == "drip" else 1000}
    client = await serve(settings, command=CAPPED)
    await client.turn(messages=EXCHANGE[:1])
    assert await reason(client.rename(auto=True)) == "model_error"
    await model.calls[0].closed()


async def test_calls_past_the_limit_queue(serve, model):
    model.holding = True
    client = await serve(model.settings, command=CAPPED)
    for number in range(7):
        assert await client.turn(f"s{number}") == "started"
    first = await model.call(1)
    await model.call(4)
    first.release()
    await client.until(lambda: client.titles)
    await model.call(5)
    assert len(model.calls) == 5
    model.release_all()
    await client.until(lambda: len(client.titles) == 7)


@pytest.mark.parametrize("then", ["reads again", "terminates"])
async def test_client_that_stops_reading(model, then):
    long = [{"role": "user", "text": "Fix the coupon rounding. " * 40_000}, EXCHANGE[1]]
    model.holding = True
    with Wire(CAPPED, model.settings) as wire:
        wire.ask("session/turn", {"sessionId": "s1", "messages": long})
        call = await model.call()
        # The replies come to more than the cap on memory.
        wire.send(b"".join(request(n, "session/read", {"sessionId": "s1"}) for n in range(400)))
        call.release()
        await eventually(lambda: b"custom_title" in fed_path().read_bytes())
        if then == "reads again":
            assert sorted(wire.reply()["id"] for _ in range(400)) == list(range(400))
        else:
            wire.process.terminate()
            assert wire.process.wait() == 0


@pytest.mark.parametrize("scanner", ["a command", "the server"])
async def test_large_scan_leaves_no_large_log(serve, project, scanner):
    for _ in range(6):
        QwenSession(project).talk("word " * (MIB // 5))
    if scanner == "the server":
        await (await serve()).rows(lambda rows: len(rows) == 6)
    else:
        library = Library({"agents": ["qwen"]})  # While it is open, SQLite keeps the log.
        library.scan(print)
    [log] = own_folders().cache.glob("*.db-wal")
    await eventually(lambda: log.stat().st_size < MIB)
