"""`watch` makes background titles with no editor, and prints each change."""

import asyncio
import signal
import sys
import time
from argparse import Namespace

from title_lsp.app.library import Library
from title_lsp.app.live import Live
from title_lsp.cli.context import make_library, refuse_mistakes
from title_lsp.cli.prompts import warn
from title_lsp.errors import Failure
from title_lsp.protocol.results import TitleChanged
from title_lsp.times import epoch_time


class _Log:
    def title_changed(self, change: TitleChanged) -> None:
        kind = change.get("titleSource", "named") if "title" in change else "cleared"
        state = "held" if change["held"] else "stored"
        fields = change["sessionId"], change["agent"], kind, state, change.get("title", "")
        print(epoch_time(time.time()), *fields, sep="\t", flush=True)

    def list_changed(self) -> None:
        pass

    def problem(self, message: str | Failure) -> None:
        warn(str(message))


def run(options: Namespace) -> int:
    library = make_library(options)
    refuse_mistakes(library)
    asyncio.run(_watch(library))
    return 0


async def _watch(library: Library) -> None:
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(ended.set))
    live = await Live.start(library, _Log(), everywhere=True)
    await live.started()
    sends = (await asyncio.to_thread(library.describe))["sends"]
    print(f"title-lsp: watching every project. {sends}", file=sys.stderr, flush=True)
    await ended.wait()
    await live.end()
