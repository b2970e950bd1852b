import asyncio

import pytest

from tests.support.model import TITLE
from title_lsp.errors import ModelError
from title_lsp.providers.slots import Slots


@pytest.fixture
def arrivals(monkeypatch):
    """Gets an item whenever a call joins the queue."""
    queue = asyncio.Queue()
    hold = Slots.hold

    def announced(self, *, urgent):
        queue.put_nowait(None)
        return hold(self, urgent=urgent)

    monkeypatch.setattr(Slots, "hold", announced)
    return queue


@pytest.fixture
def start(ask, arrivals):
    async def start(*args, **options):
        task = asyncio.create_task(ask(*args, **options))
        await arrivals.get()
        return task

    return start


@pytest.mark.parametrize(("provider", "limit"), [("compatible", 4), ("ollama", 1)])
async def test_calls_past_the_limit_queue_and_a_waiting_user_goes_first(
    start, model, provider, limit
):
    model.holding = True
    tasks = [await start(provider, "an early one") for _ in range(limit)]
    await model.call(limit)
    tasks += [await start(provider, "a late one"), await start(provider, "a user", urgent=True)]
    model.calls[0].release()
    assert "a user" in (await model.call(limit + 1)).user_text
    model.release_all()
    assert await asyncio.gather(*tasks) == [TITLE] * (limit + 2)


async def test_cancelling_closes_the_socket_and_frees_the_slot(start, model):
    model.holding = True
    running, queued, last = [await start("ollama", text) for text in ("one", "two", "three")]
    call = await model.call()
    queued.cancel()
    running.cancel()
    await call.closed()
    model.release_all()
    assert await last == TITLE
    assert (running.cancelled(), queued.cancelled(), len(model.calls)) == (True, True, 2)


async def test_the_deadline_does_not_run_in_the_queue(start, model):
    model.holding = True
    slow = await start("ollama", timeout_seconds=3)
    await model.call()
    model.holding = False
    queued = await start("ollama", timeout_seconds=2)
    with pytest.raises(ModelError, match="within 3 seconds"):
        await slow
    assert await queued == TITLE


async def test_a_task_cancelled_just_as_its_turn_comes_passes_it_on():
    slots = Slots(1)

    async def use():
        async with slots.hold(urgent=False):
            return "ran"

    async with slots.hold(urgent=False):
        unlucky, following = asyncio.create_task(use()), asyncio.create_task(use())
        await asyncio.sleep(0)
    unlucky.cancel()
    assert await following == "ran"
