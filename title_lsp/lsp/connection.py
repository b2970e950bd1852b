"""pygls's protocol, changed so that params arrive whole and every request gets a reply."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import WeakValueDictionary

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCRequestMessage, JsonRPCResponseMessage, LanguageServerProtocol
from pygls.protocol.language_server import lsp_method

from title_lsp.app.cancellation import Cancelled, Token
from title_lsp.errors import Failure, ModelError
from title_lsp.json_values import dig
from title_lsp.lsp.framing import Received, Refused, RequestId
from title_lsp.masking import mask_secrets
from title_lsp.protocol.results import ErrorData
from title_lsp.text import safe_line, shorten

logger = logging.getLogger(__name__)

Codes = types.ErrorCodes
_HEADERS = b"Content-Length: %d\r\nContent-Type: application/vscode-jsonrpc; charset=utf-8\r\n\r\n"
_INVALID = ("invalid_params", "invalid_title", "unknown_flag", "too_large")


class Call(NamedTuple):
    """What a request's handler gets: params as plain JSON, which pygls would rename and drop."""

    params: Any
    token: Token
    size: int
    progress_token: RequestId | None


Answer = Callable[[Call], Awaitable[object]]


def error_data(failure: Failure) -> ErrorData:
    data: ErrorData = {"reason": failure.reason}
    if failure.remedy:
        data["remedy"] = failure.remedy
    if failure.cause != str(failure):
        data["cause"] = failure.cause
    return data


def to_rpc_error(failure: Failure) -> JsonRpcException:
    code = Codes.InvalidParams if failure.reason in _INVALID else types.LSPErrorCodes.RequestFailed
    return JsonRpcException(str(failure), code.value, error_data(failure))


class Protocol(LanguageServerProtocol):
    on_initialize: Callable[[dict[str, Any]], object]
    on_ready: Callable[[], Awaitable[types.InitializeResult]]
    on_exit: Callable[[int], object]

    def __init__(self, server: Any, converter: Any) -> None:
        super().__init__(server, converter)
        # Our results are plain JSON already, and walking them is a third of a list's time.
        converter.register_unstructure_hook(
            JsonRPCResponseMessage,
            lambda reply: {"jsonrpc": reply.jsonrpc, "id": reply.id, "result": reply.result},
        )
        # Weak, because a turn's title can still be cancelled after the reply was sent.
        self._tokens: WeakValueDictionary[RequestId, Token] = WeakValueDictionary()
        self._initialized = False
        self._closing = False

    def receive(self, frame: Received | Refused) -> None:
        if isinstance(frame, Refused):
            if not frame.too_large:
                self._refuse(frame.id, Codes.ParseError, frame.cause)
            elif frame.id is None:
                # Most likely a notification, such as that of a huge file being opened.
                logger.warning("Ignored a message. %s", frame.cause)
            else:
                self._fail(frame.id, Failure("too_large", frame.cause))
            return
        message = frame.message if isinstance(frame.message, dict) else {}
        request_id, method = message.get("id"), message.get("method")
        if not isinstance(request_id, RequestId):
            request_id = None
        if method is None and ("result" in message or "error" in message):
            self._take_response(message)
        elif message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            self._refuse(request_id, Codes.InvalidRequest, "That is not a JSON-RPC request.")
        elif request_id is None:
            self._take_notification(method, message.get("params"))
        else:
            self._take_request(request_id, method, message.get("params"), frame.size)

    @lsp_method(types.INITIALIZE)
    async def lsp_initialize(self, params: dict[str, Any]) -> Any:  # type: ignore[override]
        """Replaces pygls's handler, which would also announce its built-in features."""
        return await self.on_ready()

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, call: Call) -> Any:  # type: ignore[override]
        command, arguments = dig(call.params, "command"), dig(call.params, "arguments") or [None]
        if not isinstance(command, str) or command not in self.fm.commands:
            known = ", ".join(self.fm.commands)
            raise to_rpc_error(Failure("invalid_params", f"command: must be one of {known}."))
        if not isinstance(arguments, list) or len(arguments) > 1:
            raise to_rpc_error(Failure("invalid_params", "arguments: must hold one object."))
        return await self.fm.commands[command](call._replace(params=arguments[0]))

    async def ask_editor(self, params: Mapping[str, object]) -> object:
        request_id = str(uuid4())
        try:
            return await self.send_request_async("session/complete", params, msg_id=request_id)
        except JsonRpcException as error:
            quoted = shorten(mask_secrets(safe_line(str(error.message))), 300)
            # An editor that has no models to offer does not know the request.
            is_unknown = error.code == Codes.MethodNotFound.value
            needs_setup = is_unknown or dig(error.data, "reason") == "cannot_work"
            message = f"The editor's model gave no answer: {quoted}"
            raise ModelError(message, needs_setup=needs_setup) from None
        except asyncio.CancelledError:
            self.notify(types.CANCEL_REQUEST, types.CancelParams(request_id))
            raise

    def send(self, **message: object) -> None:
        """For what pygls cannot send: a null id, or a field that LSP's types lack."""
        assert self.writer
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.writer.write(_HEADERS % len(body) + body)

    def _take_request(self, request_id: RequestId, method: str, params: Any, size: int) -> None:
        if self._closing:
            self._refuse(request_id, Codes.InvalidRequest, "The server is shutting down.")
        elif not self._initialized and method != types.INITIALIZE:
            self._refuse(request_id, Codes.ServerNotInitialized, "Send initialize first.")
        elif self._initialized and method == types.INITIALIZE:
            self._refuse(request_id, Codes.InvalidRequest, "The server is initialized already.")
        elif method == types.INITIALIZE:
            self._initialize(request_id, params)
        else:
            self._closing = method == types.SHUTDOWN
            token = self._tokens[request_id] = Token()
            progress_token = dig(params, "workDoneToken")
            if not isinstance(progress_token, RequestId):
                progress_token = None
            call = Call(params, token, size, progress_token)
            self.handle_message(JsonRPCRequestMessage(request_id, method, "2.0", call))

    def _initialize(self, request_id: RequestId, params: Any) -> None:
        capabilities = dig(params, "capabilities")
        # A Lua client sends an empty table as a list.
        if not isinstance(capabilities, dict) and capabilities != []:
            failure = Failure("invalid_params", "capabilities: initialize needs this object.")
            self._fail(request_id, failure)
            return
        self._initialized = True
        self.on_initialize(params)
        self.handle_message(JsonRPCRequestMessage(request_id, types.INITIALIZE, "2.0", params))

    def _take_notification(self, method: str, params: Any) -> None:
        if method == types.EXIT:
            self.on_exit(0 if self._closing else 1)
        elif method == types.CANCEL_REQUEST:
            request_id = dig(params, "id")
            if isinstance(request_id, RequestId) and (token := self._tokens.get(request_id)):
                token.fire(Cancelled())
        elif self._initialized and not self._closing and method in self.fm.features:
            self.fm.features[method](params if isinstance(params, dict) else {})

    def _take_response(self, message: dict[str, Any]) -> None:
        try:
            self.handle_message(self.structure_message(message))
        except (JsonRpcException, AttributeError, TypeError):
            logger.warning("Ignored a response that is not well formed.")

    def _refuse(self, request_id: RequestId | None, code: Codes, message: str) -> None:
        self.send(id=request_id, error={"code": code.value, "message": message})

    def _fail(self, request_id: RequestId, failure: Failure) -> None:
        error = to_rpc_error(failure)
        fields = {"code": error.code, "message": error.message, "data": error.data}
        self.send(id=request_id, error=fields)
