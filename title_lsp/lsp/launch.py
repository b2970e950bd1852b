"""Starts the server. Loading pygls is slow, so the indexer starts first and scans meanwhile."""

import gc
from typing import NoReturn

from title_lsp.app.startup import IndexerProcess, start_indexer
from title_lsp.lsp.framing import Received
from title_lsp.lsp.initialize import read_initialize
from title_lsp.lsp.stdio import Frame, Input, Output

_FIRST_MESSAGE_SECONDS = 0.1


def serve() -> NoReturn:
    output, source = Output(), Input()
    source.wait_for_first(_FIRST_MESSAGE_SECONDS)
    indexer = _start_indexer(source.first)

    # The libraries make many objects, and no garbage, as they load.
    gc.disable()
    from title_lsp.lsp.server import run

    gc.freeze()
    gc.enable()
    run(source, output, indexer)


def _start_indexer(first: Frame) -> IndexerProcess | None:
    message = first.message if isinstance(first, Received) else None
    if not isinstance(message, dict) or message.get("method") != "initialize":
        return None
    return start_indexer(*read_initialize(message.get("params")))
