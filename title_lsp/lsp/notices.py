"""The notifications that the server sends."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from title_lsp.errors import Failure
from title_lsp.lsp.connection import Protocol, error_data
from title_lsp.protocol.results import TitleChanged
from title_lsp.text import safe_line

logger = logging.getLogger(__name__)

_THROTTLE_SECONDS = 0.2


class Notices:
    def __init__(self, protocol: Protocol) -> None:
        self.on_list_changed: Callable[[], object] = lambda: None
        self._protocol = protocol
        self._before_reply: list[tuple[str, Any]] | None = []
        self._throttled = self._list_changed = False

    def open(self) -> None:
        """LSP allows no notification before the reply to `initialize`."""
        queued, self._before_reply = self._before_reply or [], None
        for method, params in queued:
            self._send(method, params)

    def title_changed(self, change: TitleChanged) -> None:
        self._send("session/titleChanged", change)

    def list_changed(self) -> None:
        self._list_changed = True
        if not self._throttled:
            self._throttled = True
            asyncio.get_running_loop().call_soon(self._send_list_changed)

    def problem(self, message: str | Failure) -> None:
        logger.warning("%s", message)
        self._show(types.MessageType.Warning, message)

    def inform(self, message: str) -> None:
        self._show(types.MessageType.Info, message)

    def _show(self, kind: types.MessageType, message: str | Failure) -> None:
        # VS Code makes a live link of [text](command:...), and a path may hold one.
        text = "title-lsp: " + safe_line(str(message)).replace("](", "] (")
        data = {"data": error_data(message)} if isinstance(message, Failure) else {}
        self._send(types.WINDOW_SHOW_MESSAGE, {"type": kind.value, "message": text, **data})

    def _send_list_changed(self) -> None:
        self._throttled, self._list_changed = self._list_changed, False
        if self._throttled:
            self._send("session/listChanged", {})
            self.on_list_changed()
            asyncio.get_running_loop().call_later(_THROTTLE_SECONDS, self._send_list_changed)

    def _send(self, method: str, params: Any) -> None:
        if self._before_reply is None:
            self._protocol.send(method=method, params=params)
        else:
            self._before_reply.append((method, params))
