"""The `title-lsp` executable. It imports only the front end that runs, to start quickly."""

import gc
import io
import os
import sys


def main() -> int:
    gc.set_threshold(50_000)  # Loading and parsing make many objects, and few cycles.
    for stream in (sys.stdout, sys.stderr) if os.name == "nt" else ():
        # Windows would write a pipe in its legacy code page.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if "_ARGCOMPLETE" in os.environ:
        from title_lsp.cli.commands.admin.completion import complete

        complete()
    arguments = sys.argv[1:]
    words = _without_editors_flags(arguments)
    is_at_terminal = words == arguments and os.isatty(0)
    if words == ["serve"] or not (words or is_at_terminal):
        from title_lsp.lsp.launch import serve

        serve()
    if words in (["current"], ["current", "--tmux"]):
        from title_lsp.cli.commands.sessions.current import print_if_indexed

        # A status line asks every few seconds, so try the index before loading the rest.
        if print_if_indexed(for_tmux=len(words) > 1):
            return 0

    from title_lsp.cli.arguments import parse
    from title_lsp.cli.main import run

    options = parse(words, default="find" if is_at_terminal else "serve")
    if options.command == "serve":
        from title_lsp.lsp.launch import serve
        from title_lsp.settings import put_model_in_environment

        put_model_in_environment(options.flags)
        serve()
    if options.command == "mcp" and not options.action:
        from title_lsp import mcp

        return mcp.main()
    return run(options)


def _without_editors_flags(arguments: list[str]) -> list[str]:
    """Editors add flags of their own to a server's command."""
    words = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith(("--stdio", "--clientProcessId")) and before != "--clientProcessId"
    ]
    return words if not words or words[0] == "serve" or words[0].startswith("--") else arguments


if __name__ == "__main__":
    sys.exit(main())
