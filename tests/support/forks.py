"""Starts servers as forks of a process that has their modules loaded.

Loading pygls takes longer than most tests do. A fork is still a process of its own, with its own
pipes, environment and indexer, and runs the executable's entry point.
"""

import asyncio
import gc
import json
import os
import signal
import socket
import subprocess
import sys
from importlib import import_module

_LOADED = (
    *("title_lsp.lsp.server", "title_lsp.app.titles.service", "title_lsp.titling.model_titler"),
    *("title_lsp.titling.label", "title_lsp.providers.http.model", "httpx", "httpcore", "filelock"),
)


class Forker:
    def __init__(self, scratch):
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        environment = {"HOME": str(scratch), "LANG": "C.UTF-8"}
        with theirs:
            command = [sys.executable, "-P", __file__]
            self._process = subprocess.Popen(command, stdin=theirs, env=environment)

    def close(self):
        self._socket.close()
        self._process.wait()

    async def start(self, environment):
        stdin, stdout, stderr, status = (os.pipe() for _ in range(4))
        theirs = [stdin[0], stdout[1], stderr[1], status[1]]
        socket.send_fds(self._socket, [json.dumps([environment, os.getcwd()]).encode()], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        readers = [await _reader(pipe[0]) for pipe in (stdout, stderr, status)]
        return _Fork(int(await readers[2].readline()), await _writer(stdin[1]), *readers)


class _Fork:
    """What the tests use of `asyncio.subprocess.Process`."""

    def __init__(self, pid, stdin, stdout, stderr, status):
        self.pid, self.stdin, self.stdout, self.stderr = pid, stdin, stdout, stderr
        self.returncode = None
        self._ending = asyncio.ensure_future(self._end(status))

    async def wait(self):
        return await asyncio.shield(self._ending)

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    async def _end(self, status):
        self.returncode = int(await status.read())
        self.stdin.close()
        return self.returncode


async def _reader(descriptor):
    reader, pipe = asyncio.StreamReader(), os.fdopen(descriptor, "rb")
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
    return reader


async def _writer(descriptor):
    protocol, pipe = asyncio.StreamReaderProtocol(None), os.fdopen(descriptor, "wb")
    loop = asyncio.get_running_loop()
    transport, _ = await loop.connect_write_pipe(lambda: protocol, pipe)
    return asyncio.StreamWriter(transport, protocol, None, loop)


def _fork_on_request():
    """Returns only in a fork, which is by then set up as the request says."""
    control = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, *_ = socket.recv_fds(control, 1 << 16, 4)
        if not request:
            os._exit(0)
        if not os.fork():
            break
        for descriptor in descriptors:
            os.close(descriptor)
    control.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, status = descriptors
    if pid := os.fork():
        # Only a parent can learn an exit code.
        for descriptor in streams:
            os.close(descriptor)
        os.write(status, b"%d\n" % pid)
        os.write(status, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
    for descriptor in descriptors:
        os.close(descriptor)
    environment, folder = json.loads(request)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)


if __name__ == "__main__":
    for module in _LOADED:
        import_module(module)
    gc.freeze()
    _fork_on_request()
    sys.exit(import_module("title_lsp.__main__").main())
