"""Reads an endpoint's error, in whichever shape it comes, and says what to do about it."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from title_lsp.errors import ModelError
from title_lsp.json_values import dig, objects, parse_json
from title_lsp.providers.catalog import PROVIDERS
from title_lsp.providers.http.endpoint import Endpoint

# Not `input`, in which some servers repeat the whole request.
_MESSAGE_FIELDS = ("error", "detail", "message", "msg", "metadata", "raw", "param", "loc", "code")
_CONTENT_BLOCK = r"content_filter|content management policy|data_?inspection|moderation|flagged"
# Errors that come as a 400 or 429, and mean that the account is empty or at a spending limit.
_NO_CREDIT = re.compile(
    r"""(?x)
      credit_balance_exhausted | spend_limit_(?:exceeded|reached) | usage_limit_exceeded  # OpenAI
    | billing_(?:hard_limit_reached|not_active)
    | credit\ balance\ is\ too\ low | reached\ your\ [\w\ ]{0,30}api\ usage\ limits  # Anthropic
    | arrearage | billoverdue | commoditynotpurchased | budgetlimitexceeded  # DashScope
    | (?:free|hour|week|month)\ allocated\ quota\ exceeded
    | spending\ cap | credits\ are\ depleted | requestsperday | tokenspermodelperday  # Gemini
    | free-models-per-day  # OpenRouter
    | exceeded_current_quota_error | insufficient\ balance | 余额不足  # Moonshot, Zhipu
    | budget_exceeded  # LiteLLM
    """
)
_CHECK_BALANCE = "Check the account's balance and limits."
_ADVICE = {
    402: _CHECK_BALANCE,
    403: "Check that the key may use this model.",
    404: "Check the model's name in fastModel, and baseUrl.",
    405: "Check baseUrl.",
    407: "Check the credentials in the proxy variables.",
    408: "Try again later.",
    429: "Wait, or check the account's rate limit and quota.",
}


class EndpointError(ModelError):
    """The endpoint answered with an error. `detail` is its own message, in lower case."""

    def __init__(
        self, message: str, detail: str, *, status: int, retry_after: float | None
    ) -> None:
        super().__init__(message, status=status, retry_after=retry_after)
        self.detail = detail


def find_error(
    endpoint: Endpoint, status: int, headers: Mapping[str, str], body: bytes, payload: object
) -> ModelError | None:
    # Gemini may wrap its error in a list. OpenRouter may put one in a 200, or in a choice.
    error = dig(payload, "error") or dig(payload, 0, "error") or dig(payload, "choices", 0, "error")
    if 200 <= status < 300:
        if not error:
            return None
        code = dig(error, "code")
        status = code if isinstance(code, int) and 400 <= code < 600 else status
    words = " ".join(dict.fromkeys(_words(error or payload)))
    if payload is None and not body.lstrip().startswith(b"<"):
        words = body.decode(errors="replace")
    quoted = endpoint.quote(words)
    message = f"{endpoint.host} answered {status}{': ' if quoted else ''}{quoted}."
    # A model may well be called "qwen3-thinking" or "llama3-tool-use".
    name = re.escape(endpoint.model.lower())
    detail = re.sub(rf"(?<!\w){name}(?!\w)", "", words[:4000].lower())
    if status in (400, 403) and re.search(_CONTENT_BLOCK, detail):
        # OpenRouter's 403 would otherwise read as a bad key, and stop the other calls too.
        message = f"{message} Its content filter stopped this text."
        return ModelError(message, status=status, needs_setup=False)
    # Gemini answers 400 to a bad key, and OpenAI 429 to an empty account. Waiting fixes neither.
    if status in (400, 429) and _is_out_of_credit(endpoint, detail, error):
        return ModelError(f"{message} {_CHECK_BALANCE}", status=status, needs_setup=True)
    if status == 400 and "api key" in detail:
        return ModelError(f"{message} {_key_advice(endpoint)}", status=status, needs_setup=True)
    return EndpointError(
        f"{message} {_advice(endpoint, status)}",
        detail,
        status=status,
        retry_after=_retry_after(headers, error),
    )


def _is_out_of_credit(endpoint: Endpoint, detail: str, error: object) -> bool:
    codes = [dig(error, "type"), dig(error, "details", "error_code")]
    for item in objects(dig(error, "details")):
        codes += (violation.get("quotaId") for violation in objects(item.get("violations")))
    text = " ".join([detail, *_words(codes)]).lower()
    # DashScope uses OpenAI's code and message for its limit on tokens per minute.
    is_dashscope = endpoint.provider == PROVIDERS["dashscope"] or re.search(
        r"\b(?:aliyun(?:cs)?|alibabacloud)\.com\b", f"{endpoint.host} {detail}"
    )
    return bool(_NO_CREDIT.search(text) or ("insufficient_quota" in text and not is_dashscope))


def _words(value: object, depth: int = 0) -> Iterator[str]:
    if depth > 8:
        return
    if isinstance(value, str) and value.startswith(("{", "[")) and (inner := parse_json(value)):
        yield from _words(inner, depth + 1)
    elif isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value[:10]:
            yield from _words(item, depth + 1)
    elif isinstance(value, dict):
        for name in _MESSAGE_FIELDS:
            yield from _words(value.get(name), depth + 1)


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.key is None:
        return "It needs a key: enter one, or name its variable with apiKeyEnv."
    return "Check the key, and that it belongs to this host and region."


def _advice(endpoint: Endpoint, status: int) -> str:
    if status == 401:
        return _key_advice(endpoint)
    if 300 <= status < 400:
        return "Redirects are not followed: set baseUrl to the final address."
    if status >= 500:
        return "Try again later, or look at the server's log."
    return _ADVICE.get(status, "Check fastModel, baseUrl and extraBody.")


def _retry_after(headers: Mapping[str, str], error: object) -> float | None:
    delays = [
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        *((detail.get("retryDelay"), 1) for detail in objects(dig(error, "details"))),
    ]
    for text, unit in delays:
        if isinstance(text, str) and (seconds := _seconds(text, unit)) is not None:
            return max(seconds, 0)
    return None


def _seconds(text: str, unit: float) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError):
        number = float(text.removesuffix("s"))
        return number * unit if math.isfinite(number) else None
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(text):
            return mktime_tz(date) - time.time()
    return None
