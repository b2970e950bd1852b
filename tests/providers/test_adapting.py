import pytest

from tests.providers.replies import AS_JSON, anthropic, chat, chat_call, gemini, modes, refused
from tests.support.model import TITLE, Reply, failing
from title_lsp.errors import Failure, ModelError

NO_TOOLS = refused("tiny does not support tools")
NO_SCHEMA = refused("This response_format type is unavailable now")
NO_TEMPERATURE = refused("Only the default (1) value is supported.", param="temperature")
NO_MAX_TOKENS = refused("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
OUT_OF_TOKENS = refused(
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens."
)
BARE = refused("Request contains an invalid argument.", code=400)
NO_MINIMAL = refused("'minimal' is not a supported thinking level for this model.")
PROSE = "To fix the total, round once.\n\n1. Open the cart module and find the discount. " * 4
ANSWERS = {
    "anthropic": anthropic({"type": "text", "text": AS_JSON}),
    "gemini": gemini({"text": AS_JSON}),
}


@pytest.mark.parametrize(
    ("provider", "first"),
    [
        ("ollama", NO_TOOLS),
        ("openai", refused("Function tools are not supported.", param="reasoning_effort")),
        ("dashscope", refused("tool_choice cannot be required in thinking mode", param=None)),
        ("deepseek", refused("Thinking mode does not support this tool_choice", 422)),
        ("openrouter", refused("No endpoints found that support tool use.", 404)),
        ("openrouter", Reply({"error": {"code": 404, "message": "No route has 'tool_choice'"}})),
        (
            "openrouter",
            refused("Provider returned error", metadata={"raw": '{"error": "bad tool_choice"}'}),
        ),
        ("openrouter", chat("")),
        ("llamacpp", refused("tools param requires --jinja flag", 500)),
        ("llamacpp", chat(PROSE)),
        ("llamacpp", chat(PROSE, finish="length")),
        ("llamacpp", chat("Round the total once")),
        ("vllm", Reply({"object": "error", "message": "needs --tool-call-parser"}, 400)),
        ("vllm", Reply({"detail": [{"loc": ["body", "tool_choice"], "msg": "Invalid"}]}, 422)),
        ("vllm", chat(PROSE, finish="tool_calls", tool_calls=[])),
        ("lmstudio", Reply({"error": "Invalid tool_choice type"}, 400)),
        ("lmstudio", chat("", tool_calls=None)),
        ("compatible", chat_call('{"name": "Some other key"}')),
        ("compatible", Reply(b"tools are not supported", 400)),
        ("anthropic", refused('tool_choice: type "tool" is not supported for this model')),
        ("gemini", Reply([{"error": {"message": "Function calling is not enabled"}}], 400)),
        ("gemini", gemini(finish="MALFORMED_FUNCTION_CALL")),
    ],
)
async def test_a_schema_replaces_the_function_and_is_remembered(ask, model, provider, first):
    model.script, model.default = [first], ANSWERS.get(provider, chat())
    assert [await ask(provider), await ask(provider)] == [TITLE, TITLE]
    assert modes(model) == ["function", "schema", "schema"]


@pytest.mark.parametrize(
    ("provider", "second"),
    [
        ("deepseek", NO_SCHEMA),
        ("ollama", chat(PROSE)),
        ("anthropic", refused("output_config.format: not supported for this model")),
        ("gemini", refused("JSON mode is not enabled for this model")),
    ],
)
async def test_json_in_text_comes_last(ask, model, provider, second):
    model.script, model.default = [NO_TOOLS, second], ANSWERS.get(provider, chat())
    assert [await ask(provider), await ask(provider)] == [TITLE, TITLE]
    assert modes(model) == ["function", "schema", "text", "text"]


async def test_a_plain_title_is_taken_when_nothing_better_comes(ask, model):
    model.default = chat(f'"{TITLE}."')
    assert [await ask(), await ask()] == [TITLE, TITLE]
    assert modes(model) == ["function", "schema", "text", "text"]


async def test_what_did_not_work_is_not_remembered(ask, model):
    model.script = [chat(PROSE)] * 3
    with pytest.raises(Failure, match="several lines"):
        await ask()
    await ask()
    assert modes(model) == ["function", "schema", "text", "function"]


async def test_memory_is_for_one_endpoint_and_model(ask, model):
    model.script = [NO_TOOLS]
    await ask()
    await ask(fast_model="compatible:other")
    await ask(base_url=model.url + "/other")
    assert modes(model) == ["function", "schema", "function", "function"]


def changes(model):
    """The fields of the second request that differ from the first's. None is a dropped one."""
    first, second = (call.body for call in model.calls)
    return {
        name: second.get(name) for name in first | second if first.get(name) != second.get(name)
    }


@pytest.mark.parametrize(
    ("provider", "first", "changed"),
    [
        ("compatible", NO_TEMPERATURE, {"temperature": None}),
        ("compatible", NO_MAX_TOKENS, {"max_tokens": None, "max_completion_tokens": 100}),
        (
            "azure",
            refused("Unrecognized request argument supplied: max_completion_tokens"),
            {"max_tokens": 100, "max_completion_tokens": None},
        ),
        (
            "openai",
            refused("Unsupported value: 'reasoning_effort' does not support 'none'"),
            {"reasoning_effort": "low"},
        ),
        (
            "openai",
            refused("Unrecognized request argument supplied: reasoning_effort"),
            {"reasoning_effort": None},
        ),
        (
            "dashscope",
            refused("The value of the enable_thinking parameter is restricted to True."),
            {"enable_thinking": None},
        ),
        (
            "openrouter",
            refused("Reasoning is mandatory for this endpoint and cannot be disabled."),
            {"reasoning": {"effort": "low"}},
        ),
        (
            "gemini",
            refused("Budget 0 is invalid. This model only works in thinking mode."),
            {
                "generationConfig": {
                    "maxOutputTokens": 100,
                    "thinkingConfig": {"thinkingBudget": 128},
                }
            },
        ),
        ("openai", chat("", finish="length"), {"max_completion_tokens": 2000}),
        ("openai", OUT_OF_TOKENS, {"max_completion_tokens": 2000}),
        ("ollama", chat(f"<think>{PROSE}", finish="length"), {"max_tokens": 2000}),
        ("vllm", chat(None, finish="length", reasoning=AS_JSON), {"max_tokens": 2000}),
        ("deepseek", chat_call('{"title": "Fix coup', finish="length"), {"max_tokens": 2000}),
        (
            "anthropic",
            anthropic({"type": "tool_use", "input": {"title": "Fix coup"}}, stop="max_tokens"),
            {"max_tokens": 2000},
        ),
        (
            "gemini",
            gemini({"text": AS_JSON, "thought": True}, finish="MAX_TOKENS"),
            {
                "generationConfig": {
                    "maxOutputTokens": 2000,
                    "thinkingConfig": {"thinkingBudget": 0},
                }
            },
        ),
    ],
)
async def test_only_the_part_at_fault_changes(ask, model, provider, first, changed):
    model.script, model.default = [first], ANSWERS.get(provider, chat())
    assert await ask(provider) == TITLE
    assert changes(model) == changed
    await ask(provider)
    assert model.calls[2].body == model.calls[1].body


@pytest.mark.parametrize(
    ("refusals", "taken"),
    [
        ([BARE], {"thinkingLevel": "minimal"}),
        ([refused("Thinking budget is not supported here.")], {"thinkingLevel": "minimal"}),
        ([BARE, NO_MINIMAL], {"thinkingLevel": "low"}),
        ([BARE, BARE], {"thinkingLevel": "low"}),
        ([BARE, BARE, BARE], None),
    ],
)
async def test_gemini_gets_the_least_thinking_that_it_takes(ask, model, refusals, taken):
    model.script, model.default = list(refusals), ANSWERS["gemini"]
    assert [await ask("gemini"), await ask("gemini")] == [TITLE, TITLE]
    sent = [call.body["generationConfig"].get("thinkingConfig") for call in model.calls]
    assert sent[len(refusals) :] == [taken, taken]


@pytest.mark.parametrize(
    ("reply", "words"), [(chat("", finish="length"), "cut off"), (OUT_OF_TOKENS, "output limit")]
)
async def test_the_budget_grows_once(ask, model, reply, words):
    model.default = reply
    with pytest.raises(Failure, match=words):
        await ask()
    assert [call.body["max_tokens"] for call in model.calls] == [100, 2000]


async def test_a_title_that_runs_on_gets_no_larger_budget(ask, model):
    model.default = chat_call('{"title": "' + "Fix the cart and " * 20, finish="length")
    with pytest.raises(Failure, match="cut off"):
        await ask()
    assert len(model.calls) == 1


async def test_a_model_that_must_reason_and_then_takes_no_tools(ask, model):
    def strict(call):
        if call.body["reasoning_effort"] == "none":
            return refused("Unsupported value: 'none'", param="reasoning_effort")
        if "tools" in call.body:
            return refused("Function tools with reasoning_effort are not supported")
        return chat() if call.body["max_completion_tokens"] > 100 else chat("", finish="length")

    model.default = strict
    assert await ask("openai") == TITLE
    assert len(model.calls) == 4


async def test_four_requests_at_most_and_the_next_attempt_goes_on(ask, model):
    model.script = [NO_MAX_TOKENS, NO_TEMPERATURE, NO_TOOLS, NO_SCHEMA]
    with pytest.raises(ModelError, match="response_format"):
        await ask()
    assert len(model.calls) == 4
    assert await ask() == TITLE
    assert set(model.calls[4].body) == {"model", "messages", "stream", "max_completion_tokens"}


@pytest.mark.parametrize(
    "reply",
    [
        *(failing(status, "no tools for you") for status in (401, 402, 403, 429, 502, 503, 529)),
        failing(500),
        failing(500, "GPU temperature too high"),
        failing(400, "bad request"),
        failing(400, "max_tokens is too large"),
        Reply({"error": "model 'llama-tool-thinking' not found"}, 404),
        Reply({"detail": [{"msg": "Too long", "input": {"tools": ["tools"]}}]}, 422),
        refused("Filtered: the prompt asks to misuse a tool", code="content_filter", type=None),
    ],
)
async def test_a_plain_failure_is_one_request(ask, model, reply):
    model.default = reply
    with pytest.raises(ModelError) as raised:
        await ask(fast_model="ollama:llama-tool-thinking")
    assert (raised.value.status, len(model.calls)) == (reply.status, 1)
