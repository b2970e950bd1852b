"""`demo`: titles sample conversations in a temporary home, as the server would."""

import asyncio
import os
from argparse import Namespace
from contextlib import suppress
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.text import Text

from title_lsp.app.cancellation import Token
from title_lsp.app.library import Library
from title_lsp.app.live import Live
from title_lsp.app.sessions.filters import EVERYTHING
from title_lsp.app.titles.rename_args import Typed
from title_lsp.cli.prompts import Refusal
from title_lsp.cli.table import print_table
from title_lsp.errors import Failure
from title_lsp.protocol.results import TitleChanged
from title_lsp.session import FedMessage
from title_lsp.settings import COMMAND_LINE

_CONVERSATIONS = {
    "webhook": (
        "Hi! Could you add a retry to the refund webhook? It keeps failing.",
        "The refund webhook now retries five times, with exponential backoff.",
    ),
    "export": (
        "Please fix the memory leak in the CSV exporter.\nMemoryError at export.py, line 88",
        "The exporter kept every row in a list. It now streams them to the file.",
    ),
    "checkout": ("帮我优化结账页面的加载速度", "商品图片没有压缩。我改成了懒加载。"),
    "invoices": (
        "Migrate the invoices table to Postgres 17.",
        "I wrote the migration, and a script that compares the row counts.",
    ),
}
_RENAMED, _TYPED_NAME = "invoices", "Billing spike"
_CHECK_SECONDS = 0.1


class _Editor:
    def __init__(self) -> None:
        self.titles: asyncio.Queue[TitleChanged] = asyncio.Queue()

    def title_changed(self, change: TitleChanged) -> None:
        self.titles.put_nowait(change)

    def list_changed(self) -> None:
        pass

    def problem(self, message: str | Failure) -> None:
        pass


def run(options: Namespace) -> int:
    # No agent is read, so the user's own sessions play no part.
    settings = {**options.flags, "fastModel": options.flags["fastModel"] or "builtin", "agents": []}
    with TemporaryDirectory(prefix="title-lsp-demo-", ignore_cleanup_errors=True) as home:
        # Keep the user's keys and proxies for `--model`, but not their settings and folders.
        for name in list(os.environ):
            if name.startswith(("TITLE_LSP_", "QWEN_DISABLE")):
                del os.environ[name]
        os.environ["TITLE_LSP_HOME"] = home
        asyncio.run(_show(settings, home))
    return 0


async def _show(settings: object, home: str) -> None:
    console, editor = Console(highlight=False), _Editor()

    def step(heading: str) -> None:
        console.print(Text(f"\n{heading}", style="bold"))

    async def start() -> Live:
        live = await Live.start(Library(settings, COMMAND_LINE), editor)
        await live.started()
        return live

    async def turn(name: str, prompt: str, reply: str) -> str:
        said = [FedMessage("user", [{"text": prompt}]), FedMessage("assistant", [{"text": reply}])]
        return (await live.turn(name, said, home, True, Token()))["titling"]

    live = await start()
    try:
        model = live.library.model()["fastModel"]
        step(f"1. An editor sends conversations, and {model} titles them in the background")
        for name, (prompt, reply) in _CONVERSATIONS.items():
            console.print(Text(f"  you    {prompt.splitlines()[0]}"))
            if (titling := await turn(name, prompt, reply)) != "started":
                raise Refusal(f"No title was started: {titling}.")
            _show_title(console, await _next_title(editor, live.library))

        step(f"2. You type a name: /rename {_TYPED_NAME}")
        await live.rename(_RENAMED, None, Typed(_TYPED_NAME), Token())
        _show_title(console, await editor.titles.get())

        step("3. title-lsp restarts, and that conversation goes on")
        await live.end()
        live = await start()
        titling = await turn(_RENAMED, "Now index it by date.", "Added the index.")
        console.print(Text(f"  no new title is started: {titling}"))
        step("4. The list: auto titles are dimmed, and your name is still there")
        result = live.library.list_sessions(EVERYTHING)
        print_table(result["sessions"], [], result["total"], with_projects=False)
    finally:
        await live.end()


async def _next_title(editor: _Editor, library: Library) -> TitleChanged:
    """Polls for a background failure, which the listener is not told of."""
    while not (failure := library.last_failure()):
        with suppress(TimeoutError):
            return await asyncio.wait_for(editor.titles.get(), _CHECK_SECONDS)
    raise Refusal(f"No title came. {failure['message']}")


def _show_title(console: Console, change: TitleChanged) -> None:
    source = change["titleSource"]
    title = (change["title"], "dim" if source == "auto" else "bold")
    console.print(Text.assemble(("  title  ", "green"), title, (f" ({source})", "dim")))
