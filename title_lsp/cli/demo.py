"""`demo`: a real server over stdio, in a temporary home."""

import os
import queue
import site
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console
from rich.text import Text

from title_lsp.cli.demo_client import Client, connect
from title_lsp.cli.table import print_table
from title_lsp.cli.talking import Refusal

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


def run(options: Namespace) -> int:
    console = Console(highlight=False)
    # No agent is read, so the user's own sessions play no part.
    settings = {**options.flags, "fastModel": options.flags["fastModel"] or "builtin", "agents": []}

    def step(heading: str) -> None:
        console.print(Text(f"\n{heading}", style="bold"))

    with TemporaryDirectory(prefix="title-lsp-demo-") as home:
        environment = _environment(home)
        with connect(environment, settings) as client:
            model = client.request("session/fastModel")["fastModel"]
            step(f"1. An editor sends conversations, and {model} titles them in the background")
            for name, (prompt, reply) in _CONVERSATIONS.items():
                console.print(Text(f"  you    {prompt.splitlines()[0]}"))
                if (titling := _turn(client, name, prompt, reply, home)) != "started":
                    raise Refusal(f"No title was started: {titling}.")
                _show_title(console, _next_title(client, Path(home, "debug", f"{name}.txt")))

            step(f"2. You type a name: /rename {_TYPED_NAME}")
            client.request("session/rename", sessionId=_RENAMED, args=_TYPED_NAME)
            _show_title(console, client.titles.get())

        step("3. The server restarts, and that conversation goes on")
        with connect(environment, settings) as client:
            titling = _turn(client, _RENAMED, "Now index it by date.", "Added the index.", home)
            console.print(Text(f"  no new title is started: {titling}"))
            step("4. The list: auto titles are dimmed, and your name is still there")
            result = client.request("session/list", scope="all")
            print_table(result["sessions"], [], result["total"], with_folders=False)
    return 0


def _environment(home: str) -> dict[str, str]:
    """The user's keys and proxies pass, for `--model`. Their settings and folders do not."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("TITLE_LSP_", "QWEN_"))}
    scratch = dict.fromkeys(("HOME", "USERPROFILE", "TITLE_LSP_HOME"), home)
    return {**kept, **scratch, "PYTHONUSERBASE": site.getuserbase()}


def _turn(client: Client, name: str, prompt: str, reply: str, cwd: str) -> str:
    messages = [{"role": "user", "text": prompt}, {"role": "assistant", "text": reply}]
    return str(
        client.request("session/turn", sessionId=name, messages=messages, cwd=cwd)["titling"]
    )


def _next_title(client: Client, debug_log: Path) -> dict[str, Any]:
    """A background failure shows only in the debug log."""
    while not (debug_log.exists() and (failure := debug_log.read_text("utf-8"))):
        try:
            return client.titles.get(timeout=_CHECK_SECONDS)
        except queue.Empty:
            client.request("session/fastModel")  # Fails if the server has stopped.
    raise Refusal(f"No title came. {failure.partition('[SESSION_TITLE]')[2].strip()}")


def _show_title(console: Console, change: dict[str, Any]) -> None:
    source = change["titleSource"]
    title = (change["title"], "dim" if source == "auto" else "bold")
    console.print(Text.assemble(("  title  ", "green"), title, (f" ({source})", "dim")))
