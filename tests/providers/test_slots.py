import asyncio

import pytest

from tests.support.model import TITLE
from title_lsp.errors import ModelError
from title_lsp.providers.slots import Slots


@pytest.fixture
def arrivals(monkeypatch):
    """Gets an item whenever a call joins the queue."""
    queue = asyncio.Queue()
    run = Slots.run

    def announced(self, work, *, urgent):
        queue.put_nowait(None)
        return run(self, work, urgent=urgent)

    monkeypatch.setattr(Slots, "run", announced)
    return queue


@pytest.fixture
def start(ask, arrivals):
    async def start(*args, **options):
        task = asyncio.create_task(ask(*args, **options))
        await arrivals.get()
        return task

    return start


@pytest.mark.parametrize(("provider", "limit"), [("compatible", 4), ("ollama", 1)])
async def test_a_user_takes_the_place_of_a_hanging_call_which_then_goes_again(
    start, model, provider, limit
):
    model.holding = True
    tasks = []
    for number in range(1, limit + 1):
        tasks.append(await start(provider, f"early job {number}"))
        newest = await model.call(number)
    tasks += [await start(provider, "a late one"), await start(provider, "a user", urgent=True)]
    await newest.closed()
    users = await model.call(limit + 1)
    assert "a user" in users.user_text
    users.release()
    assert await tasks[-1] == TITLE
    assert f"early job {limit}" in (await model.call(limit + 2)).user_text
    model.release_all()
    assert await asyncio.gather(*tasks) == [TITLE] * (limit + 2)
    assert len(model.calls) == limit + 3


async def test_a_user_waits_for_another_user(start, model):
    model.holding = True
    tasks = [await start("ollama", "the first", urgent=True)]
    await model.call()
    tasks += [await start("ollama", "a job"), await start("ollama", "the second", urgent=True)]
    model.release_all()
    assert await asyncio.gather(*tasks) == [TITLE] * 3
    assert ["the second" in call.user_text for call in model.calls] == [False, True, False]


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


async def at_once():
    return "ran"


async def hang():
    await asyncio.Future()


async def hand_over(slots, *works):
    """Queues background tasks, and returns when the first has its turn but has not woken."""

    async def queue():
        tasks = [asyncio.create_task(slots.run(work, urgent=False)) for work in works]
        await asyncio.sleep(0)
        return tasks

    return await slots.run(queue, urgent=True)


async def test_a_task_cancelled_just_as_its_turn_comes_passes_it_on():
    unlucky, following = await hand_over(Slots(1), at_once, at_once)
    unlucky.cancel()
    assert await following == "ran"


async def test_a_user_who_comes_just_as_a_turn_is_given_does_not_wait():
    slots = Slots(1)
    [hanging] = await hand_over(slots, hang)
    assert await slots.run(at_once, urgent=True) == "ran"
    hanging.cancel()


async def test_a_call_cancelled_while_it_makes_room_does_not_go_again():
    slots = Slots(1)
    [hanging] = await hand_over(slots, hang)
    await asyncio.sleep(0)
    asyncio.get_running_loop().call_soon(hanging.cancel)
    assert await slots.run(at_once, urgent=True) == "ran"
    await asyncio.wait([hanging])
    assert hanging.cancelled()
