"""Sends commands to `chat-extension`, which runs in the editor beside ours."""

import httpx

from tests.support.qwen import PROMPT, REPLY
from tests.vscode.waiting import TIMEOUT, until


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.data = error.get("code"), error.get("data")


class Chat:
    def __init__(self, port_file):
        until(port_file.exists)
        url = f"http://127.0.0.1:{port_file.read_text()}"
        self._client = httpx.Client(base_url=url, timeout=TIMEOUT, trust_env=False)
        port_file.unlink()

    def call(self, action, **params):
        reply = self._client.post(action, json=params, headers={"connection": "close"}).json()
        if "error" in reply:
            raise Refused(reply["error"])
        return reply.get("result")

    def feed(self, session_id, prompt=PROMPT, reply=REPLY):
        messages = [{"role": "user", "text": prompt}, {"role": "assistant", "text": reply}]
        return self.call("turn", sessionId=session_id, messages=messages)

    def configure(self, **settings):
        """Set `titleLsp` settings as the user. None unsets one."""
        self.call("configure", **{f"titleLsp.{key}": value for key, value in settings.items()})

    def use_model(self, model):
        # Settings are saved one by one, and the server warns of half a model.
        self.configure(fastModel="builtin", baseUrl=model.url)
        self.configure(**model.settings)

    def execute(self, *commands):
        for command in commands:
            self.call("execute", command=command)
