"""The chat-completions wire format."""

from typing import Any

from title_lsp.json_values import dig, objects
from title_lsp.providers.http.exchange import Reply, Request, Shape, joined_text
from title_lsp.providers.prompt import Prompt


def write(model: str, prompt: Prompt, shape: Shape) -> Request:
    form = prompt.form
    body: dict[str, Any] = {
        "model": model,
        "messages": prompt.messages(),
        "stream": False,
        **shape.limit(form),
    }
    if shape.temperature is not None:
        body["temperature"] = shape.temperature
    if shape.mode == "function":
        body["tools"] = [{"type": "function", "function": form.function()}]
        # Naming the function is an error on LM Studio, and llama.cpp takes it for "auto".
        body["tool_choice"] = "required"
    elif shape.mode == "schema":
        schema = {"name": form.field, "strict": True, "schema": form.closed_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return Request("/chat/completions", {}, body)


def read(payload: object) -> Reply | None:
    if not isinstance(dig(payload, "choices"), list):
        return None
    message = dig(payload, "choices", 0, "message")
    finish = dig(payload, "choices", 0, "finish_reason")
    content = dig(message, "content")
    return Reply(
        arguments=dig(message, "tool_calls", 0, "function", "arguments"),
        text=content if isinstance(content, str) else joined_text(objects(content)),
        cut_off=finish == "length",
        declined=finish == "content_filter" or bool(dig(message, "refusal")),
    )
