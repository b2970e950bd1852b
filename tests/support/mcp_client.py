"""Speaks MCP to a real server process, one request at a time."""

import json
import subprocess


class McpClient:
    def __init__(self, cwd, command=("title-lsp", "mcp"), env=None):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=pipe)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        self.hello = self.request("initialize", **hello, clientInfo={"name": "t", "version": "1"})
        self._send(method="notifications/initialized")

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self._send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, *, fails=False, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        [content] = result["content"]
        assert result.get("isError", False) == fails, content
        assert "structuredContent" not in result
        assert len(content["text"].encode()) < 8000
        return content["text"]

    def close(self):
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0
