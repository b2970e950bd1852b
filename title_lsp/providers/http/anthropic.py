"""The wire format of Anthropic's Messages API."""

from typing import Any

from title_lsp.json_values import dig, objects
from title_lsp.providers.http.exchange import Reply, Request, Shape, joined_text
from title_lsp.providers.prompt import Prompt


def write(model: str, prompt: Prompt, shape: Shape) -> Request:
    form = prompt.form
    body: dict[str, Any] = {
        "model": model,
        "system": prompt.instructions,
        "messages": prompt.messages(system=False),
        **shape.limit(form),
    }
    if shape.mode == "function":
        body["tools"] = [form.function("input_schema")]
        body["tool_choice"] = {"type": "tool", "name": form.function_name}
    elif shape.mode == "schema":
        body["output_config"] = {"format": {"type": "json_schema", "schema": form.closed_schema}}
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
