"""The wire format of Gemini's generateContent."""

from typing import Any
from urllib.parse import quote

from title_lsp.json_values import dig, objects
from title_lsp.providers.http.exchange import Reply, Request, Shape, joined_text
from title_lsp.providers.prompt import Prompt

_BLOCKED = ("SAFETY", "RECITATION", "SPII", "PROHIBITED_CONTENT", "BLOCKLIST", "LANGUAGE")


def write(model: str, prompt: Prompt, shape: Shape) -> Request:
    form = prompt.form
    config: dict[str, Any] = {**shape.limit(form)}
    body: dict[str, Any] = {
        "systemInstruction": {"parts": [{"text": prompt.instructions}]},
        "contents": [
            {"role": role, "parts": [{"text": text}]} for role, text in prompt.turns("model")
        ],
        "generationConfig": config,
    }
    if shape.mode == "function":
        body["tools"] = [{"functionDeclarations": [form.function()]}]
        body["toolConfig"] = {
            "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [form.function_name]}
        }
    elif shape.mode == "schema":
        config |= {"responseMimeType": "application/json", "responseSchema": form.schema}
    name = quote(model.removeprefix("models/"), safe="")
    return Request(f"/models/{name}:generateContent", {}, body)


def read(payload: object) -> Reply | None:
    if dig(payload, "promptFeedback", "blockReason"):
        return Reply(declined=True)
    if not (dig(payload, "usageMetadata") or isinstance(dig(payload, "candidates"), list)):
        return None
    candidate = dig(payload, "candidates", 0)
    parts = [
        part for part in objects(dig(candidate, "content", "parts")) if not part.get("thought")
    ]
    calls = [part for part in parts if "functionCall" in part]
    finish = dig(candidate, "finishReason")
    return Reply(
        arguments=dig(calls, 0, "functionCall", "args"),
        text=joined_text(parts),
        cut_off=finish == "MAX_TOKENS",
        declined=finish in _BLOCKED,
    )
