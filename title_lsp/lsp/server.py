"""Registers the handlers, takes messages, and shuts the server down cleanly."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcRequestCancelled
from pygls.lsp.server import LanguageServer

from title_lsp import __version__
from title_lsp.app.cancellation import Cancelled
from title_lsp.app.library import Library
from title_lsp.app.live import Live
from title_lsp.app.startup import IndexerProcess
from title_lsp.errors import Failure
from title_lsp.json_values import dig
from title_lsp.lsp.connection import Answer, Call, Protocol, to_rpc_error
from title_lsp.lsp.handlers import Handlers
from title_lsp.lsp.initialize import SETTINGS_SECTION, folder_paths, read_initialize
from title_lsp.lsp.notices import Notices
from title_lsp.lsp.progress import Progress
from title_lsp.lsp.stdio import Frame, Input, Output
from title_lsp.lsp.symbols import Symbols
from title_lsp.protocol import methods
from title_lsp.protocol.params import read_params
from title_lsp.tasks import spawn

logger = logging.getLogger(__name__)

_THREADS = 16
_PENDING_BYTES = 64 * 1024 * 1024
_MIN_REQUEST_BYTES = 16 * 1024
_LAST_WRITES_SECONDS = 10
_LAST_REPLIES_SECONDS = 1
_WAIT_STEP = 0.005


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, output: Output, indexer: IndexerProcess | None) -> None:
        super().__init__("title-lsp", __version__, protocol_cls=Protocol)
        self._output = output
        self._indexer = indexer
        self._notices = Notices(self.protocol)
        self._progress = Progress(self.protocol)
        self._live: Live | None = None
        self._symbols: Symbols | None = None
        self._preparing: asyncio.Task[None] | None = None
        """Loads settings. Later messages wait for it, so that they see them."""
        self._pending_bytes = 0
        self._exit_code: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.protocol.set_writer(output)
        self.protocol.on_initialize = self._initialize
        self.protocol.on_ready = self._ready
        self.protocol.on_exit = self.exit
        features = self.protocol.fm.features
        features[types.SHUTDOWN] = self._shut_down
        features[types.WORKSPACE_DID_CHANGE_CONFIGURATION] = self._configure
        features[types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS] = self._change_folders
        features[types.WINDOW_WORK_DONE_PROGRESS_CANCEL] = self._progress.cancel

    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls would show a popup. Requests have their replies, and the rest is logged."""
        if not isinstance(error, JsonRpcException):
            logger.error("The server failed.", exc_info=error)

    def exit(self, code: int) -> None:
        if not self._exit_code.done():
            self._exit_code.set_result(code)

    async def take(self, frame: Frame) -> None:
        """Returns when there is room for the next message."""
        if frame is None:
            self.exit(0)
        elif not self._exit_code.done():
            try:
                self.protocol.receive(frame)
            except Exception:
                logger.exception("The server failed on a message.")
            await self._prepared()
            await self._drained()
            await _until(lambda: self._pending_bytes < _PENDING_BYTES)

    async def run_until_exit(self) -> int:
        code = await self._exit_code
        await self._shut_down()
        with suppress(TimeoutError):
            await asyncio.wait_for(_until(lambda: not self._output.backlog), _LAST_REPLIES_SECONDS)
        return code

    def _initialize(self, params: dict[str, Any]) -> None:
        has_progress = dig(params, "capabilities", "window", "workDoneProgress")
        self._progress.client_creates = bool(has_progress)
        self._preparing = spawn(self._open(*read_initialize(params)))

    async def _open(self, options: object, folders: list[str]) -> None:
        ask = self.protocol.ask_editor
        library = await asyncio.to_thread(Library, options, folders=folders, ask_editor=ask)
        self._live = await Live.start(library, self._notices, self._indexer)
        handlers = Handlers(self._live, self._progress, self._drained)
        requests, commands = _bind(methods.REQUESTS, handlers), _bind(methods.COMMANDS, handlers)
        if library.settings.symbols:
            self._symbols = Symbols(self._live, self._notices, self._progress)
            self._notices.on_list_changed = self._symbols.list_changed
            requests |= self._symbols.requests
            commands |= self._symbols.commands
        for method, answer in requests.items():
            self.feature(method)(self._wrapped(answer))
        for command, answer in commands.items():
            self.command(command)(self._wrapped(answer))

    async def _prepared(self) -> None:
        if self._preparing and not self._preparing.done():
            await asyncio.wait([self._preparing])

    async def _ready(self) -> types.InitializeResult:
        await self._prepared()
        assert self._live
        await self._live.started()
        # A timer fires only after this task has ended, and so after the reply is sent.
        asyncio.get_running_loop().call_later(_WAIT_STEP, self._notices.open)
        return types.InitializeResult(self._capabilities(), self.protocol.server_info)

    def _capabilities(self) -> types.ServerCapabilities:
        folders = types.WorkspaceFoldersServerCapabilities(True, change_notifications=True)
        capabilities = types.ServerCapabilities(
            text_document_sync=types.TextDocumentSyncOptions(
                open_close=False, change=types.TextDocumentSyncKind.None_
            ),
            execute_command_provider=types.ExecuteCommandOptions(
                list(self.protocol.fm.commands), work_done_progress=True
            ),
            workspace=types.WorkspaceOptions(folders),
            experimental={"sessionTitles": {"version": methods.VERSION}},
        )
        if self._symbols:
            self._symbols.announce(capabilities)
        return capabilities

    def _configure(self, params: dict[str, Any]) -> None:
        settings = params.get("settings")
        if self._live and isinstance(settings, dict) and SETTINGS_SECTION in settings:
            self._preparing = spawn(self._live.configure(settings[SETTINGS_SECTION]))

    def _change_folders(self, params: dict[str, Any]) -> None:
        if self._live and isinstance(event := params.get("event"), dict):
            added, removed = folder_paths(event.get("added")), folder_paths(event.get("removed"))
            self._live.change_folders(added, removed)

    async def _shut_down(self, *call: Call) -> None:
        """Cancel the calls to the model, and finish the writes that are under way."""
        if self._live:
            self._live.stop()
            if self._symbols:
                await asyncio.to_thread(self._live.library.delete_renderings)
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_WRITES_SECONDS):
                    await _until(lambda: not self._pending_bytes)
                    await self._live.finish()

    async def _drained(self) -> None:
        await _until(lambda: not self._output.congested or self._exit_code.done())

    def _wrapped(self, handler: Answer) -> Answer:
        """Counts the request's bytes as pending, and turns exceptions into error replies."""

        async def answer(call: Call) -> object:
            size = max(call.size, _MIN_REQUEST_BYTES)
            self._pending_bytes += size
            try:
                return await handler(call)
            except Failure as failure:
                raise to_rpc_error(failure) from None
            except Cancelled:
                raise JsonRpcRequestCancelled("The request was cancelled.") from None
            except Exception as error:
                logger.exception("A request failed.")
                message = f"title-lsp failed with {type(error).__name__}. See the server's log."
                raise JsonRpcException(message, types.ErrorCodes.InternalError.value) from None
            finally:
                self._pending_bytes -= size

        return answer


def _bind(table: dict[str, methods.Method], handlers: Handlers) -> dict[str, Answer]:
    async def dispatch(method: methods.Method, call: Call) -> object:
        params = read_params(method.params, call.params)
        return await getattr(handlers, method.handler)(params, call)

    return {name: partial(dispatch, method) for name, method in table.items()}


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(_WAIT_STEP)


async def _serve(source: Input, output: Output, indexer: IndexerProcess | None) -> NoReturn:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    server = Server(output, indexer)
    output.on_lost = lambda: loop.call_soon_threadsafe(server.exit, 1)
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, server.exit, 0)
    source.deliver_to(
        lambda frame: asyncio.run_coroutine_threadsafe(server.take(frame), loop).result()
    )
    # Exit without joining threads, which may be in a long read that was cancelled.
    os._exit(await server.run_until_exit())


def run(source: Input, output: Output, indexer: IndexerProcess | None) -> NoReturn:
    logging.basicConfig(format="title-lsp: %(message)s")
    # pygls logs whole messages, and so keys and conversations, even at ERROR.
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
    asyncio.run(_serve(source, output, indexer))
