"""The chat-completions wire format."""

from typing import Any

from title_lsp.providers.http.exchange import (
    CLOSED_SCHEMA,
    FUNCTION_DESCRIPTION,
    FUNCTION_NAME,
    SCHEMA,
    Prompt,
    Reply,
    Request,
    Shape,
    dig,
    joined_text,
    objects,
)


def write(model: str, prompt: Prompt, shape: Shape) -> Request:
    turns = [("system", prompt.instructions), *prompt.turns()]
    body: dict[str, Any] = {
        "model": model,
        "messages": [{"role": role, "content": text} for role, text in turns],
        "stream": False,
        shape.limit_field: shape.max_tokens,
    }
    if shape.temperature is not None:
        body["temperature"] = shape.temperature
    if shape.mode == "function":
        function = {
            "name": FUNCTION_NAME,
            "description": FUNCTION_DESCRIPTION,
            "parameters": SCHEMA,
        }
        body["tools"] = [{"type": "function", "function": function}]
        # Naming the function is an error on LM Studio, and llama.cpp takes it for "auto".
        body["tool_choice"] = "required"
    elif shape.mode == "schema":
        schema = {"name": "title", "strict": True, "schema": CLOSED_SCHEMA}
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
