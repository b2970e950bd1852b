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
    ("reply", "action", "words"),
    [
        (failing(401, "Wrong key"), "setup", "Wrong key. Check the key"),
        (failing(400, "API key not valid"), "setup", "Check the key"),
        (refused("Over your quota", 429, code="insufficient_quota"), "setup", "account's balance"),
        (failing(400, "Your credit balance is too low"), "setup", "account's balance"),
        (failing(402, "Insufficient Balance"), "setup", "account's balance"),
        (
            Reply({"error": "model not found"}, 404),
            "setup",
            "model not found. Check the model's name",
        ),
        (failing(429, "Slow down"), "wait", "rate limit"),
        (Reply([{"error": {"message": "Overloaded"}}], 503), "wait", "Overloaded. Try again"),
        (Reply(b"<html><h1>Bad gateway</h1></html>", 502), None, "answered 502. Try again"),
        (Reply({"error": {"code": 429, "message": "Upstream limit"}}), "wait", "Upstream limit"),
        (Reply({"choices": [{"error": {"code": 502, "message": "Cut"}}]}), None, "Cut"),
        (refused("Input was flagged by moderation", 403), None, "content filter"),
    ],
)
async def test_an_error_says_what_happened_and_what_to_do(ask, model, reply, action, words):
    model.default = reply
    failure = await failure_of(ask())
    assert failure.reason == "model_error"
    assert (failure.needs_setup, failure.asks_to_wait) == (action == "setup", action == "wait")
    assert words in str(failure)


def quota(quota_id):
    details = [{"violations": [{"quotaId": quota_id}]}]
    return refused("You exceeded your current quota, check your billing", 429, details=details)


OVER = "You exceeded your current quota, please check your plan and billing details."
ALIBABA = f"{OVER} See https://www.alibabacloud.com/help/en/model-studio/error-code#token-limit"
TIER_CAP = {"error_code": "enforced_spend_limit_reached"}


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", refused("No", 429, code="credit_balance_exhausted")),
        ("openai", refused("No", 429, code="organization_spend_limit_exceeded")),
        ("openai", refused("No", 429, code="project_spend_limit_exceeded")),
        ("openai", refused("Raise the API key limit", 429, code="api_key_spend_limit_exceeded")),
        ("openai", refused("No", 429, code="organization_usage_limit_exceeded")),
        ("openai", refused(OVER, 429, type="insufficient_quota", code=None)),
        ("dashscope", refused("Access denied", 400, code="Arrearage")),
        ("dashscope", refused("No", 429, code="PostpaidBillOverdue")),
        ("dashscope", refused("No", 429, code="BudgetLimitExceeded")),
        ("dashscope", refused("Free allocated quota exceeded.", 429, code="insufficient_quota")),
        ("anthropic", refused("You have reached your specified API usage limits.")),
        ("anthropic", refused("You have reached your specified workspace API usage limits.")),
        ("anthropic", refused("No", 429, type="rate_limit_error", details=TIER_CAP)),
        ("gemini", quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")),
        ("openrouter", refused("Rate limit exceeded: free-models-per-day", 429)),
        ("compatible", refused("Suspended", 429, type="exceeded_current_quota_error")),
    ],
)
async def test_an_empty_account_is_not_waited_for(ask, model, provider, reply):
    model.default = reply
    failure = await failure_of(ask(provider))
    assert (failure.needs_setup, failure.asks_to_wait, len(model.calls)) == (True, False, 1)
    assert "balance" in str(failure)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", refused("Rate limit reached for requests", 429, code="rate_limit_exceeded")),
        ("dashscope", refused(OVER, 429, code="insufficient_quota", type="insufficient_quota")),
        ("dashscope", refused("Allocated quota exceeded", 429, code="Throttling.AllocationQuota")),
        ("compatible", refused(ALIBABA, 429, code="insufficient_quota")),
        ("anthropic", refused("This would exceed your rate limit", 429, type="rate_limit_error")),
        ("gemini", quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier")),
    ],
)
async def test_a_limit_per_minute_is_waited_for(ask, model, provider, reply):
    model.default = reply
    failure = await failure_of(ask(provider))
    assert (failure.needs_setup, failure.asks_to_wait) == (False, True)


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
