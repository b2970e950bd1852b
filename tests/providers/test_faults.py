import time
from email.utils import formatdate

import pytest

from tests.providers.replies import refused
from tests.support.model import Reply, failing
from title_lsp.errors import ModelError

KEY = "0a1b" * 8


async def failure_of(asking):
    with pytest.raises(ModelError) as raised:
        await asking
    return raised.value


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        (failing(401, "Wrong key"), 401, "Wrong key. Check the key"),
        (failing(400, "API key not valid"), 401, "Check the key"),
        (refused("Over your quota", 429, code="insufficient_quota"), 402, "account's balance"),
        (failing(400, "Your credit balance is too low"), 402, "account's balance"),
        (failing(402, "Insufficient Balance"), 402, "account's balance"),
        (Reply({"error": "model not found"}, 404), 404, "model not found. Check the model's name"),
        (failing(429, "Slow down"), 429, "rate limit"),
        (Reply([{"error": {"message": "Overloaded"}}], 503), 503, "Overloaded. Try again"),
        (Reply(b"<html><h1>Bad gateway</h1></html>", 502), 502, "answered 502. Try again"),
        (Reply({"error": {"code": 429, "message": "Upstream limit"}}), 429, "Upstream limit"),
        (Reply({"choices": [{"error": {"code": 502, "message": "Cut"}}]}), 502, "Cut"),
        (refused("Input was flagged by moderation", 403), 400, "content filter"),
    ],
)
async def test_an_error_says_what_happened_and_what_to_do(ask, model, reply, status, words):
    model.default = reply
    failure = await failure_of(ask())
    assert (failure.reason, failure.status) == ("model_error", status)
    assert words in str(failure)


async def test_a_401_without_a_key_says_how_to_give_one(ask, model):
    model.default = failing(401)
    assert "apiKeyEnv" in str(await failure_of(ask(api_key=None)))


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (failing(429, retry_after="7"), 7),
        (failing(503, retry_after="7", retry_after_ms="1500"), 1.5),
        (failing(529, retry_after="-3"), 0),
        (failing(429, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"), 0),
        (refused("Quota", 429, details=[{"violations": []}, {"retryDelay": "34.5s"}]), 34.5),
        (failing(429, retry_after="soon"), None),
        (failing(429, retry_after="nan"), None),
        (failing(429), None),
    ],
)
async def test_how_long_to_wait(ask, model, reply, seconds):
    model.default = reply
    assert (await failure_of(ask())).retry_after == seconds


async def test_waiting_until_a_date(ask, model):
    model.default = failing(429, retry_after=formatdate(time.time() + 3600, usegmt=True))
    assert 3000 < (await failure_of(ask())).retry_after <= 3600


@pytest.mark.parametrize("padding", [0, 280, 3990])
@pytest.mark.parametrize("place", ["key", "query", "password"])
async def test_a_credential_that_the_endpoint_echoes_is_not_shown(ask, model, place, padding):
    settings = {
        "key": {"api_key": KEY},
        "query": {"base_url": f"{model.url}?code={KEY}"},
        "password": {"base_url": model.url.replace("//", f"//ann:{KEY}@")},
    }
    model.default = failing(401, f"{'.' * padding} {KEY} is wrong")
    assert "0a1b" not in str(await failure_of(ask(**settings[place])))


async def test_a_message_is_one_short_safe_line(ask, model):
    model.default = failing(500, "\x1b[31mfirst\r\n\u202esecond\ud800 " + "long " * 100_000)
    message = str(await failure_of(ask()))
    assert "first second long" in message
    assert message.isprintable()
    assert len(message) < 500
