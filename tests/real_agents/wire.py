"""Answers the agents' requests, in each of the four APIs that they speak."""

import json
import re
import uuid
from typing import NamedTuple

from tests.support.model import Reply

OWN_TITLE = "Title the agent made itself"
_QUESTION = re.compile(r"Tell me about the (\w+)")


class ToolCall(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None


def question(topic):
    return f"Tell me about the {topic} please"


def answer(topic):
    return f"All is well with the {topic}."


def respond(call, tool=None):
    """With a `ToolCall`, the model makes that call instead of answering."""
    path, body = call.path.partition("?")[0], call.body
    if path.endswith("/chat/completions"):
        return _chat(body, tool)
    if path.endswith("/messages"):
        return _anthropic(body, tool)
    if path.endswith("/responses"):
        return _responses(body, tool)
    if path.lower().endswith("generatecontent"):
        return _gemini(body, tool, streamed=":stream" in path)
    return Reply({"input_tokens": 10, "totalTokens": 10})


def _text_for(body, dialog):
    shapes = [body.get(key) for key in ("output_config", "response_format", "text")]
    if '"title"' in json.dumps(shapes):
        return json.dumps({"title": OWN_TITLE})
    topics = _QUESTION.findall(json.dumps(dialog))
    # Only the main conversation is offered tools; Codex may put them in its input.
    return answer(topics[-1]) if topics and (body.get("tools") or "input" in body) else OWN_TITLE


def _tokens(body):
    """Qwen Code and Gemini CLI keep a compression only if it lowers the count."""
    return len(json.dumps(body)) // 4


def _stream(events, *, named=False, end=""):
    lines = (
        (f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
    return Reply(("".join(lines) + end).encode(), headers={"content-type": "text/event-stream"})


def _chat(body, tool):
    message, reason = {"role": "assistant", "content": _text_for(body, body["messages"])}, "stop"
    if [tool["function"]["name"] for tool in body.get("tools", [])] == ["respond_in_schema"]:
        tool = ToolCall("respond_in_schema", {"title": OWN_TITLE})
    if tool:
        function = {"name": tool.name, "arguments": json.dumps(tool.arguments)}
        called = {"index": 0, "id": "call_1", "type": "function", "function": function}
        message, reason = {"role": "assistant", "tool_calls": [called]}, "tool_calls"
    usage = {"prompt_tokens": _tokens(body), "completion_tokens": 10}
    usage["total_tokens"] = sum(usage.values())
    choice = {"index": 0, "delta" if body.get("stream") else "message": message}
    completion = {"id": uuid.uuid4().hex, "model": body["model"], "usage": usage}
    completion |= {"object": "chat.completion", "created": 0}
    completion["choices"] = [{**choice, "finish_reason": reason}]
    return (
        _stream([completion], end="data: [DONE]\n\n") if body.get("stream") else Reply(completion)
    )


def _anthropic(body, tool):
    text, usage = _text_for(body, body["messages"]), {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    message |= {"model": body["model"], "content": [], "usage": usage}
    ending = {"stop_reason": "end_turn"}
    if not body.get("stream"):
        return Reply({**message, **ending, "content": [{"type": "text", "text": text}]})
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool.name}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tool.arguments)}
        block["input"], ending = {}, {"stop_reason": "tool_use"}
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]
    return _stream(events, named=True)


def _responses(body, tool):
    content = [{"type": "output_text", "text": _text_for(body, body["input"])}]
    item = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant"}
    item["content"] = content
    if tool:
        item = {"type": "function_call", "call_id": "call_1", **tool._asdict()}
        item["arguments"] = json.dumps(tool.arguments)
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    events = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]
    return _stream(events, named=True)


def _gemini(body, tool, streamed):
    content = {"role": "model", "parts": [{"text": _text_for(body, body["contents"])}]}
    if tool:
        content["parts"] = [{"functionCall": {"name": tool.name, "args": tool.arguments}}]
    reply = {"candidates": [{"content": content, "finishReason": "STOP"}]}
    reply["usageMetadata"] = {"promptTokenCount": _tokens(body)}
    return _stream([reply]) if streamed else Reply(reply)
