"""A scripted model endpoint on loopback: the only part that the tests do not run for real."""

import asyncio
import json
import re
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE = 60
TITLE = "Fix coupon rounding in cart total"
WORDINGS = ("login failure", "authentication error", "session token expired")


@dataclass
class Reply:
    """`body` is JSON, bytes, or an iterator of byte chunks that is streamed."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def titled(title=TITLE):
    """A chat completion that calls the title function."""
    return answering({"title": title})


def reworded(*queries):
    return answering({"queries": list(queries or WORDINGS)})


def batch_in(text):
    """The `{id, excerpt}` objects of a batch's user message, or None for any other message."""
    return json.loads(text) if text.startswith('[{"id": 1, "excerpt": ') else None


def title_of(excerpt):
    """A title that shows which excerpt it is for: the first words that the user typed."""
    return " ".join(excerpt.removeprefix("User: ").partition("\n")[0].split()[:7])[:100]


def answer_to(instructions, text, title=title_of):
    """The JSON that a good model gives for one title, a batch of titles or a rewording."""
    if '"queries"' in instructions:
        return {"queries": list(WORDINGS)}
    if batch := batch_in(text):
        return {"titles": [{"id": each["id"], "title": title(each["excerpt"])} for each in batch]}
    return {"title": title(text.removeprefix("The conversation:\n"))}


def editor_answer(params, title=title_of):
    """The result of `session/complete`."""
    first, *_, last = (message["content"] for message in params["messages"])
    return {"text": json.dumps(answer_to(first, last, title))}


def with_batch_answer(call, reply, usual_text):
    """An agent's streamed reply, with titles in place of `usual_text` if the call has a batch."""
    if found := re.search(r'"(\[\{\\"id\\": 1, (?:[^"\\]|\\.)*)"', json.dumps(call.body)):
        titles = json.dumps(answer_to("", json.loads(found[0])))
        reply.body = reply.body.replace(*(json.dumps(t).encode() for t in (usual_text, titles)))
    return reply


def usual_reply(call):
    """`WORDINGS` for a rewording, and `TITLE` for anything else."""
    return reworded() if '\\"queries\\": an array' in json.dumps(call.body) else titled()


def answering(answer):
    call = {"type": "function", "function": {"arguments": json.dumps(answer)}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return Reply({"choices": [{"message": message, "finish_reason": "tool_calls"}]})


def failing(status=500, message="boom", **headers):
    return Reply({"error": {"message": message}}, status, headers)


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    released: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def user_text(self):
        return self.body["messages"][-1]["content"]

    def release(self):
        self.released.set()

    async def closed(self):
        """Wait until the caller closes the socket of this held call."""
        assert await asyncio.to_thread(self.hung_up.wait, PATIENCE), "the socket stayed open"


class ScriptedModel:
    """Answers with `script` in order, then with `default`: each a Reply or `Call -> Reply`.

    While `holding` is true, a new call gets no answer until it is released.
    """

    def __init__(self):
        self.script = []
        self.default = usual_reply
        self.holding = False
        self.calls = []
        self._arrival = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.settings = {"fastModel": "compatible:scripted", "baseUrl": self.url}
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def wait_for_call(self, number=1):
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.calls) >= number, PATIENCE)
        assert arrived, f"call {number} never came"
        return self.calls[number - 1]

    async def call(self, number=1):
        return await asyncio.to_thread(self.wait_for_call, number)

    def release_all(self):
        with self._arrival:
            self.holding = False
            for call in self.calls:
                call.release()

    def close(self):
        self.release_all()
        self._server.shutdown()
        self._server.server_close()

    def _receive(self, call):
        with self._arrival:
            reply = self.script.pop(0) if self.script else self.default
            if not self.holding:
                call.release()
            self.calls.append(call)
            self._arrival.notify_all()
        return reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): v for name, v in self.headers.items()}, body)
        reply = self.server.model._receive(call)
        while not call.released.wait(0.01):
            # The request is fully read, so a readable socket is a closed one.
            if select.select([self.connection], [], [], 0)[0]:
                call.hung_up.set()
                return
        try:
            self._send(reply(call) if callable(reply) else reply)
        except OSError:
            call.hung_up.set()

    def _send(self, reply):
        body = reply.body
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        self.send_response(reply.status)
        for name, value in {"content-type": "application/json", **reply.headers}.items():
            self.send_header(name.replace("_", "-"), value)
        if isinstance(body, bytes):
            self.send_header("content-length", str(len(body)))
            body = [body]
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)
