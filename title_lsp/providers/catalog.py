"""The providers, one row each. Differences between their models are learned from errors."""

from typing import NamedTuple, Protocol

from title_lsp.providers.http import anthropic, chat, gemini
from title_lsp.providers.http.exchange import Reply, Request, Shape
from title_lsp.providers.prompt import Json, Prompt


class WireFormat(Protocol):
    def write(self, model: str, prompt: Prompt, shape: Shape) -> Request: ...

    def read(self, payload: object) -> Reply | None:
        """None if the payload is not a reply in this format."""


class Provider(NamedTuple):
    origin: str | None
    """None where only the user can know it."""
    path: str
    """Also completes a `baseUrl` that has no path."""
    key_variable: str | None = None
    thinking: tuple[Json, ...] = ()
    """Request fields that switch reasoning off, then those that keep it short."""
    limit_field: str = "max_tokens"
    temperature: float | None = 0.2
    wire: WireFormat = chat
    key_header: str | None = None
    """None for a bearer token."""
    local: bool = False
    """Runs on the user's own processor: one call at a time, and a long deadline."""
    display_name: str = ""


# Gemini 2.5 takes a budget and later models a level. Some of each refuse the lowest.
_GEMINI_THINKING = tuple(
    {"generationConfig": {"thinkingConfig": {field: value}}}
    for field, values in (("thinkingBudget", (0, 128)), ("thinkingLevel", ("minimal", "low")))
    for value in values
)
_NO_EFFORT = {"reasoning_effort": "none"}
_NO_THINKING_IN_TEMPLATE = {"chat_template_kwargs": {"enable_thinking": False}}
_OPENAI = Provider(
    "https://api.openai.com",
    "/v1",
    "OPENAI_API_KEY",
    thinking=(_NO_EFFORT, {"reasoning_effort": "low"}),
    limit_field="max_completion_tokens",
    temperature=None,
    display_name="OpenAI",
)

PROVIDERS = {
    "ollama": Provider(
        "http://localhost:11434", "/v1", thinking=(_NO_EFFORT,), local=True, display_name="Ollama"
    ),
    "lmstudio": Provider("http://localhost:1234", "/v1", local=True, display_name="LM Studio"),
    "llamacpp": Provider(
        "http://localhost:8080",
        "/v1",
        thinking=(_NO_THINKING_IN_TEMPLATE,),
        local=True,
        display_name="llama.cpp",
    ),
    "vllm": Provider(
        "http://localhost:8000", "/v1", thinking=(_NO_THINKING_IN_TEMPLATE,), display_name="vLLM"
    ),
    "anthropic": Provider(
        "https://api.anthropic.com",
        "/v1",
        "ANTHROPIC_API_KEY",
        temperature=None,
        wire=anthropic,
        key_header="x-api-key",
        display_name="Anthropic",
    ),
    "azure": _OPENAI._replace(
        origin=None,
        path="/openai/v1",
        key_variable="AZURE_OPENAI_API_KEY",
        key_header="api-key",
        display_name="Azure OpenAI",
    ),
    "dashscope": Provider(
        "https://dashscope.aliyuncs.com",
        "/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        thinking=({"enable_thinking": False},),
        display_name="DashScope",
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        "",
        "DEEPSEEK_API_KEY",
        thinking=({"thinking": {"type": "disabled"}},),
        display_name="DeepSeek",
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com",
        "/v1beta",
        "GEMINI_API_KEY",
        thinking=_GEMINI_THINKING,
        limit_field="maxOutputTokens",
        temperature=None,
        wire=gemini,
        key_header="x-goog-api-key",
        display_name="Gemini",
    ),
    "openai": _OPENAI,
    "openrouter": Provider(
        "https://openrouter.ai",
        "/api/v1",
        "OPENROUTER_API_KEY",
        thinking=({"reasoning": {"effort": "none"}}, {"reasoning": {"effort": "low"}}),
        display_name="OpenRouter",
    ),
    "compatible": Provider(None, "", display_name="Any chat-completions endpoint"),
}
