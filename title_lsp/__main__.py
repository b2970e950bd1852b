"""The `title-lsp` executable. Each side is imported only when it runs, since both are slow to."""

import sys


def main() -> int:
    arguments = sys.argv[1:]
    # Editors add flags of their own to a server's command.
    words = [word for word in arguments if not word.startswith(("--stdio", "--clientProcessId"))]
    if words in ([], ["serve"]):
        from title_lsp.lsp.launch import serve

        serve()

    from title_lsp.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    sys.exit(main())
