"""Just enough of an LSP client to drive a real server for the demo."""

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from title_lsp.cli.talking import Refusal


class Client:
    def __init__(self, server: "subprocess.Popen[bytes]") -> None:
        self._server = server
        self._replies: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self.titles: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._last_id = 0
        threading.Thread(target=self._read, daemon=True).start()

    def request(self, method: str, **params: object) -> Any:
        self._last_id += 1
        self.send(method, id=self._last_id, params=params)
        reply = self._replies.get()
        if reply is None:
            raise Refusal("The server stopped.")
        if "error" in reply:
            raise Refusal(reply["error"]["message"])
        return reply["result"]

    def send(self, method: str, **fields: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode()
        assert self._server.stdin
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _read(self) -> None:
        stream = self._server.stdout
        assert stream
        size = 0
        while line := stream.readline():
            if line.startswith(b"Content-Length:"):
                size = int(line.split()[1])
            elif not line.strip():
                message = json.loads(stream.read(size))
                if "method" not in message:
                    self._replies.put(message)
                elif message["method"] == "session/titleChanged":
                    self.titles.put(message["params"])
        self._replies.put(None)


@contextmanager
def connect(environment: Mapping[str, str], settings: Mapping[str, object]) -> Iterator[Client]:
    command = [sys.executable, "-P", "-m", "title_lsp", "serve"]
    server = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    try:
        client = Client(server)
        client.request("initialize", capabilities={}, initializationOptions=settings)
        yield client
        client.request("shutdown")
    finally:
        assert server.stdin
        server.stdin.close()
        server.wait()
