"""The MCP front end: three read-only tools with which an agent looks up past sessions."""

import sys


def main() -> int:
    try:
        from title_lsp.mcp.server import serve
    except ImportError:
        from title_lsp.app.sharing.registration import MISSING_SDK

        print(f"title-lsp: {MISSING_SDK}", file=sys.stderr)
        return 1
    serve()
    return 0
