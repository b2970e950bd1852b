"""Replies in each wire format, for the scripted endpoint."""

import json

from tests.support.model import TITLE, Reply

AS_JSON = json.dumps({"title": TITLE})


def chat(content=AS_JSON, finish="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return Reply({"choices": [{"message": message, "finish_reason": finish}]})


def chat_call(arguments, finish="tool_calls"):
    return chat(None, finish, tool_calls=[{"function": {"arguments": arguments}}])


def anthropic(*blocks, stop="end_turn"):
    return Reply({"type": "message", "content": list(blocks), "stop_reason": stop})


def gemini(*parts, finish="STOP"):
    content = {"parts": list(parts)} if parts else {}
    return Reply({"candidates": [{"content": content, "finishReason": finish}]})


def refused(message, status=400, **fields):
    return Reply({"error": {"message": message, **fields}}, status)


def modes(model):
    """How each request so far asked for its answer."""

    def mode(body):
        fields = {*body, *body.get("generationConfig", ())}
        schema = fields & {"response_format", "output_config", "responseSchema"}
        return "+".join(["function"] * ("tools" in fields) + ["schema"] * len(schema)) or "text"

    return [mode(call.body) for call in model.calls]
