"""The wire format of Anthropic's Messages API."""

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
    body: dict[str, Any] = {
        "model": model,
        "system": prompt.instructions,
        "messages": [{"role": role, "content": text} for role, text in prompt.turns()],
        shape.limit_field: shape.max_tokens,
    }
    if shape.mode == "function":
        body["tools"] = [
            {"name": FUNCTION_NAME, "description": FUNCTION_DESCRIPTION, "input_schema": SCHEMA}
        ]
        body["tool_choice"] = {"type": "tool", "name": FUNCTION_NAME}
    elif shape.mode == "schema":
        body["output_config"] = {"format": {"type": "json_schema", "schema": CLOSED_SCHEMA}}
    return Request("/messages", {"anthropic-version": "2023-06-01"}, body)


def read(payload: object) -> Reply | None:
    if not isinstance(dig(payload, "content"), list):
        return None
    blocks = objects(dig(payload, "content"))
    stop = dig(payload, "stop_reason")
    return Reply(
        arguments=dig([block for block in blocks if block.get("type") == "tool_use"], 0, "input"),
        text=joined_text([block for block in blocks if block.get("type") == "text"]),
        cut_off=stop == "max_tokens",
        declined=stop == "refusal",
    )
