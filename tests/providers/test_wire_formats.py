import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.providers.replies import AS_JSON, anthropic, chat, chat_call, gemini, modes
from tests.support.model import TITLE, Reply
from title_lsp.errors import Failure, ModelError
from title_lsp.providers.catalog import PROVIDERS

SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
USUAL = {"max_tokens": 100, "temperature": 0.2}
NO_TEMPLATE_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
ANTHROPIC_CALL = {"type": "tool_use", "name": "set_title", "input": {"title": TITLE}}
GEMINI_CALL = {"functionCall": {"name": "set_title", "args": {"title": TITLE}}}


@pytest.mark.parametrize(
    ("provider", "fields"),
    [
        ("compatible", USUAL),
        ("openai", {"max_completion_tokens": 100, "reasoning_effort": "none"}),
        ("azure", {"max_completion_tokens": 100, "reasoning_effort": "none"}),
        ("dashscope", USUAL | {"enable_thinking": False}),
        ("deepseek", USUAL | {"thinking": {"type": "disabled"}}),
        ("openrouter", USUAL | {"reasoning": {"effort": "none"}}),
        ("vllm", USUAL | NO_TEMPLATE_THINKING),
        ("ollama", USUAL | {"reasoning_effort": "none"}),
        ("llamacpp", USUAL | NO_TEMPLATE_THINKING),
        ("lmstudio", USUAL),
    ],
)
async def test_first_chat_request(ask, model, provider, fields):
    assert await ask(provider) == TITLE
    [call] = model.calls
    [tool] = call.body.pop("tools")
    messages = call.body.pop("messages")
    assert call.path == "/v1/chat/completions"
    assert call.body == {"model": "tiny", "stream": False, "tool_choice": "required", **fields}
    assert tool["function"]["parameters"] == SCHEMA
    assert (messages[0]["role"], messages[-1]["role"]) == ("system", "user")


async def test_anthropic(ask, model):
    model.default = anthropic({"type": "text", "text": "Here it is."}, ANTHROPIC_CALL)
    assert await ask("anthropic") == TITLE
    [call] = model.calls
    assert (call.path, call.headers["anthropic-version"]) == ("/v1/messages", "2023-06-01")
    assert set(call.body) == {"model", "system", "messages", "max_tokens", "tools", "tool_choice"}
    assert call.body["tool_choice"] == {"type": "tool", "name": call.body["tools"][0]["name"]}
    assert call.body["tools"][0]["input_schema"] == SCHEMA
    assert {message["role"] for message in call.body["messages"]} == {"user", "assistant"}


async def test_gemini(ask, model):
    model.default = gemini({"text": '{"title": "Only a thought"}', "thought": True}, GEMINI_CALL)
    assert await ask("gemini", fast_model="gemini:models/tiny") == TITLE
    [call] = model.calls
    assert call.path == "/v1/models/tiny:generateContent"
    assert call.body["generationConfig"] == {
        "maxOutputTokens": 100,
        "thinkingConfig": {"thinkingBudget": 0},
    }
    assert call.body["toolConfig"]["functionCallingConfig"]["mode"] == "ANY"
    assert call.body["tools"][0]["functionDeclarations"][0]["parameters"] == SCHEMA
    assert {turn["role"] for turn in call.body["contents"]} == {"user", "model"}


@pytest.mark.parametrize(
    ("provider", "given", "path"),
    [
        ("ollama", "", "/v1/chat/completions"),
        ("compatible", "/", "/chat/completions"),
        ("compatible", "/api/v4/", "/api/v4/chat/completions"),
        ("compatible", "/v1/chat/completions", "/v1/chat/completions"),
        ("azure", "/", "/openai/v1/chat/completions"),
        (
            "azure",
            "/openai/deployments/d?api-version=1",
            "/openai/deployments/d/chat/completions?api-version=1",
        ),
    ],
)
async def test_base_urls(ask, model, provider, given, path):
    await ask(provider, base_url=model.url.removesuffix("/v1") + given)
    assert model.calls[0].path == path


async def test_extra_body_adds_merges_and_removes(ask, model):
    extra = {"seed": 7, "reasoning": {"exclude": True}, "temperature": None}
    await ask("openrouter", extra_body=extra)
    body = model.calls[0].body
    assert (body["seed"], body["reasoning"]) == (7, {"effort": "none", "exclude": True})
    assert "temperature" not in body


@pytest.mark.parametrize(
    "reply",
    [
        chat_call({"title": TITLE}),
        chat_call(AS_JSON, finish="stop"),
        chat_call(AS_JSON + AS_JSON),
        chat(AS_JSON),
        chat(AS_JSON + "\n" * 90, finish="length"),
        chat([{"type": "text", "text": AS_JSON}]),
        chat(f"Sure!\n```json\n{AS_JSON}\n```"),
        chat(f'<think>Maybe {{"title": "A first idea"}}</think>{AS_JSON}'),
        chat(f'Maybe {{"title": "A first idea"}}\n</think>\n\n{AS_JSON}'),
        chat(f'<tool_call>{{"name": "set_title", "arguments": {AS_JSON}}}</tool_call>'),
        chat(AS_JSON, reasoning_content='{"title": "A first idea"}'),
        Reply(b"\n" * 500 + json.dumps(chat().body).encode()),
    ],
)
async def test_the_title_is_found_wherever_it_is(ask, model, reply):
    model.default = reply
    assert await ask() == TITLE
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", chat(None, refusal="I can't assist with that.")),
        ("openai", chat("I'm sorry, but I can't help with that request.")),
        ("azure", chat(AS_JSON, finish="content_filter")),
        ("anthropic", anthropic(stop="refusal")),
        ("gemini", Reply({"promptFeedback": {"blockReason": "OTHER"}})),
        ("gemini", gemini(finish="SAFETY")),
        ("gemini", gemini(finish="RECITATION")),
        ("gemini", gemini(finish="SPII")),
        ("gemini", gemini(finish="PROHIBITED_CONTENT")),
    ],
)
async def test_a_model_that_declines_is_not_asked_again(ask, model, provider, reply):
    model.default = reply
    with pytest.raises(Failure) as raised:
        await ask(provider)
    assert raised.value.reason == "empty_result"
    assert modes(model) == ["function"]


@pytest.mark.parametrize("provider", ["compatible", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "body", [b"<html>Sign in</html>", b"", b"\xff", b"[" * 99_999, {}], ids=len
)
async def test_a_reply_that_is_no_models(ask, model, provider, body):
    model.default = Reply(body)
    with pytest.raises(ModelError, match="Check baseUrl"):
        await ask(provider)
    assert len(model.calls) == 1


FIELDS = "choices message content tool_calls function type text candidates parts functionCall"
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["text", "tool_use"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner)
    ),
)


@given(st.sampled_from(["compatible", "anthropic", "gemini"]), ANY_JSON)
def test_json_of_any_shape_is_read(provider, payload):
    reply = PROVIDERS[provider].wire.read(payload)
    assert reply is None or isinstance(reply.text, str)
