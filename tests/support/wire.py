"""A client that writes raw bytes, for what no well-behaved client would send."""

import json
import subprocess


def frame(body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def request(request_id, method, params=None):
    fields = {} if params is None else {"params": params}
    return frame({"jsonrpc": "2.0", "id": request_id, "method": method, **fields})


class Wire:
    def __init__(self, command=("title-lsp",), settings=None, *, initialize=True):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.notifications = []
        if initialize:
            self.ask("initialize", {"capabilities": {}, "initializationOptions": settings})

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def reply(self):
        while True:
            headers = {}
            while line := self.process.stdout.readline().strip():
                name, _, value = line.partition(b": ")
                headers[name] = value
            if not headers:
                raise EOFError
            message = json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))
            if "id" in message:
                return message
            self.notifications.append(message)

    def ask(self, method, params=None):
        self.send(request(1, method, params))
        return self.reply()
