"""A pytest-lsp client of a real server process, which speaks plain JSON values."""

import asyncio
import os
import sqlite3
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCNotification, JsonRPCResponseMessage, default_converter
from pytest_lsp import LanguageClient

from tests.support.schema import validate, validate_error

PATIENCE = 120
EXCHANGE = [
    {"role": "user", "text": "The cart total is off by one cent when a coupon is applied. Why?"},
    {"role": "assistant", "text": "Each line is rounded before the discount is taken."},
]


@cache  # A new converter compiles code for each of LSP's types again.
def _keep_plain_json():
    converter = default_converter()
    for kind in (JsonRPCResponseMessage, JsonRPCNotification):
        converter.register_structure_hook(kind, lambda value, cls: cls(**value))
    return converter


def exchange(prompt, reply="Done."):
    return [{"role": "user", "text": prompt}, {"role": "assistant", "text": reply}]


async def eventually(probe):
    """Wait for a state that raises no event, such as a line in a file."""
    async with asyncio.timeout(PATIENCE):
        while not (found := probe()):
            await asyncio.sleep(0.01)
    return found


async def refusal(request):
    with pytest.raises(JsonRpcException) as caught:
        await request
    if caught.value.data:
        validate_error(caught.value.data)
    return caught.value


async def reason(request):
    return (await refusal(request)).data["reason"]


class Client:
    def __init__(self):
        self.lsp = LanguageClient(converter_factory=_keep_plain_json)
        self.titles, self.list_changes, self.shown, self.progress = [], [], [], []
        self._news = asyncio.Event()
        self._collect("session/titleChanged", self.titles)
        self._collect("session/listChanged", self.list_changes)
        self._collect(types.WINDOW_SHOW_MESSAGE, self.shown)
        self._collect(types.PROGRESS, self.progress)
        self._collect(types.WINDOW_WORK_DONE_PROGRESS_CREATE, [])

    def _collect(self, method, into):
        @self.lsp.feature(method)
        def receive(params):
            into.append(validate(method, "params", params))
            self._news.set()

    async def start(self, settings, folders, env, command):
        await self.lsp.start_io(*command, env={**os.environ, **env})
        self.process = self.lsp._server
        self.initialized = await self.lsp.initialize_session(
            types.InitializeParams(
                capabilities=types.ClientCapabilities(
                    window=types.WindowClientCapabilities(work_done_progress=True)
                ),
                initialization_options=settings,
                workspace_folders=[folder_of(path) for path in folders],
            )
        )

    async def stop(self):
        if self.process.returncode is None:
            self.process.stdin.close()
        await asyncio.wait_for(self.lsp.stop(), PATIENCE)

    def indexer(self):
        [child] = psutil.Process(self.process.pid).children()
        return child

    @contextmanager
    def indexer_suspended(self):
        """Pauses it between two transactions, so that it holds no lock."""
        [index] = Path(os.environ["TITLE_LSP_HOME"]).glob("cache/*.db")
        with closing(sqlite3.connect(index, timeout=PATIENCE)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            (indexer := self.indexer()).suspend()
        try:
            yield
        finally:
            indexer.resume()

    async def attempts_under_way(self, number):
        claims = Path(os.environ["TITLE_LSP_HOME"], "locks", "claims")
        await eventually(lambda: len(os.listdir(claims)) == number)

    def request(self, method, msg_id=None, **params):
        return self._send(method, params, msg_id, method)

    def command(self, name, msg_id=None, progress_token=None, **argument):
        params = types.ExecuteCommandParams(name, [argument], work_done_token=progress_token)
        return self._send("workspace/executeCommand", params, msg_id, name)

    def _send(self, method, params, msg_id, name):
        """Sent at once, whenever the reply is awaited. Every reply must fit the schema."""
        reply = asyncio.wrap_future(self.lsp.protocol.send_request(method, params, msg_id=msg_id))

        async def checked():
            return validate(name, "result", await reply)

        return asyncio.ensure_future(checked())

    def cancel(self, msg_id):
        self.lsp.protocol.notify("$/cancelRequest", types.CancelParams(msg_id))

    def cancel_progress(self, token):
        self.lsp.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))

    def configure(self, **settings):
        params = types.DidChangeConfigurationParams({"titleLsp": settings})
        self.lsp.workspace_did_change_configuration(params)

    async def turn(self, session_id="s1", messages=EXCHANGE, **params):
        result = await self.request(
            "session/turn", sessionId=session_id, messages=messages, **params
        )
        return result["titling"]

    def rename(self, session_id="s1", **params):
        return self.request("session/rename", sessionId=session_id, **params)

    async def until(self, probe):
        """Wait, from one notification to the next, until `probe` finds something."""
        async with asyncio.timeout(PATIENCE):
            while True:
                self._news.clear()
                found = probe()
                if found := await found if asyncio.iscoroutine(found) else found:
                    return found
                await self._news.wait()

    async def title_of(self, session_id="s1", **expected):
        """The first notification about this session that has the expected fields."""
        wanted = {"sessionId": session_id, **expected}.items()
        return await self.until(lambda: next((t for t in self.titles if wanted <= t.items()), None))

    async def page(self, when=lambda rows: True, **params):
        """The list once indexing has ended and its rows, by id, satisfy `when`."""

        async def probe():
            page = await self.request("session/list", **{"scope": "all", **params})
            return not page["indexing"] and when(_by_id(page)) and page

        return await self.until(probe)

    async def rows(self, when=lambda rows: True, **params):
        return _by_id(await self.page(when, **params))

    async def row(self, session_id="s1", **expected):
        def ready(rows):
            return session_id in rows and expected.items() <= rows[session_id].items()

        return (await self.rows(ready))[session_id]


def folder_of(path):
    return types.WorkspaceFolder(Path(path).as_uri(), Path(path).name)


def _by_id(page):
    return {row["sessionId"]: row for row in page["sessions"]}
