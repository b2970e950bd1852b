import subprocess
import sys

import pytest

from tests.support.model import failing
from title_lsp.errors import Failure, ModelError
from title_lsp.providers.targets import resolve_target
from title_lsp.settings import Settings


def test_the_builtin_titler_has_no_endpoint():
    assert resolve_target(Settings(fast_model="builtin")) is None


@pytest.mark.parametrize(
    ("fast_model", "base_url", "advice"),
    [
        (None, None, "Set fastModel"),
        ("gpt-4o", None, "PROVIDER:MODEL"),
        ("openai:", None, "PROVIDER:MODEL"),
        ("openai:a\ud800", None, "PROVIDER:MODEL"),
        ("acme:tiny", None, "ollama"),
        ("agent:acme", None, "agent:claude"),
        ("agent:claude:--help", None, "agent:claude"),
        ("agent:claude:a&b", None, "agent:claude"),
        ("agent:gemini", None, "hooks"),
        ("compatible:tiny", None, "needs baseUrl"),
        ("azure:tiny", None, "needs baseUrl"),
        ("compatible:tiny", "http://[::1/v1", "Set baseUrl"),
        ("compatible:tiny", "http://localhost:port/v1", "Set baseUrl"),
        ("compatible:tiny", "http:///v1", "Set baseUrl"),
        ("compatible:tiny", "file://localhost/v1", "Set baseUrl"),
    ],
)
def test_an_unusable_model_says_what_to_set(fast_model, base_url, advice, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with pytest.raises(Failure, match=advice) as raised:
        resolve_target(Settings(fast_model=fast_model, base_url=base_url))
    assert raised.value.reason == "no_fast_model"


def test_a_key_given_as_the_model_is_not_repeated():
    with pytest.raises(Failure) as raised:
        resolve_target(Settings(fast_model="sk-" + "Zq7" * 12))
    assert "Zq7" not in str(raised.value)


@pytest.mark.parametrize(
    ("provider", "url", "calls_at_once", "seconds"),
    [
        ("openai", "https://api.openai.com/v1", 4, 30),
        ("anthropic", "https://api.anthropic.com/v1", 4, 30),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta", 4, 30),
        ("dashscope", "https://dashscope.aliyuncs.com/compatible-mode/v1", 4, 30),
        ("deepseek", "https://api.deepseek.com", 4, 30),
        ("openrouter", "https://openrouter.ai/api/v1", 4, 30),
        ("vllm", "http://localhost:8000/v1", 4, 30),
        ("ollama", "http://localhost:11434/v1", 1, 120),
        ("llamacpp", "http://localhost:8080/v1", 1, 120),
        ("lmstudio", "http://localhost:1234/v1", 1, 120),
    ],
)
def test_defaults_of_a_provider(provider, url, calls_at_once, seconds):
    endpoint = resolve_target(Settings(fast_model=f"{provider}:org/tiny:1b"))
    assert endpoint.url("") == url
    assert endpoint.model == "org/tiny:1b"
    assert (endpoint.calls_at_once, endpoint.timeout_seconds) == (calls_at_once, seconds)


def test_credentials_are_not_shown():
    url = "http://ann:" + "hunter2@localhost:9/v1"
    endpoint = resolve_target(Settings(fast_model="openai:a", base_url=url, api_key="hunter3"))
    assert endpoint.host == "localhost:9"
    assert "hunter" not in repr(endpoint)


@pytest.mark.parametrize(
    ("provider", "variable", "header", "value"),
    [
        ("openai", "OPENAI_API_KEY", "authorization", "Bearer abc"),
        ("azure", "AZURE_OPENAI_API_KEY", "api-key", "abc"),
        ("anthropic", "ANTHROPIC_API_KEY", "x-api-key", "abc"),
        ("gemini", "GEMINI_API_KEY", "x-goog-api-key", "abc"),
        ("dashscope", "DASHSCOPE_API_KEY", "authorization", "Bearer abc"),
        ("deepseek", "DEEPSEEK_API_KEY", "authorization", "Bearer abc"),
        ("openrouter", "OPENROUTER_API_KEY", "authorization", "Bearer abc"),
    ],
)
async def test_the_key_comes_from_the_providers_variable(
    ask, model, monkeypatch, provider, variable, header, value
):
    with pytest.raises(ModelError, match=variable) as raised:
        await ask(provider, api_key=None)
    assert (raised.value.needs_setup, model.calls) == (True, [])

    monkeypatch.setenv(variable, "abc\n")
    model.default = failing(503)
    with pytest.raises(ModelError, match="503"):
        await ask(provider, api_key=None)
    assert {name: v for name, v in model.calls[0].headers.items() if v == value} == {header: value}


async def test_a_compatible_endpoint_gets_a_key_only_if_told(ask, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    await ask(api_key=None)
    await ask(api_key=None, api_key_env="OPENAI_API_KEY")
    await ask(api_key="given", api_key_env="OPENAI_API_KEY")
    sent = [call.headers.get("authorization") for call in model.calls]
    assert sent == [None, "Bearer ambient", "Bearer given"]


@pytest.mark.parametrize("key", ["first\nsecond", "firsté"])
async def test_a_key_that_cannot_be_a_header_is_not_sent_or_shown(ask, model, key):
    with pytest.raises(ModelError, match="Copy it again") as raised:
        await ask(api_key=key)
    assert "first" not in str(raised.value)
    assert model.calls == []


def test_importing_the_titler_loads_nothing_slow():
    code = "import sys, title_lsp.titling.titler; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "title_lsp.providers.http.endpoint" in loaded
    assert not {"httpx", "ssl", "asyncio", "title_lsp.titling.label"} & set(loaded)
