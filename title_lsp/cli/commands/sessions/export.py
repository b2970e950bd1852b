"""`export` writes sessions to standard output."""

import sys
from argparse import Namespace

from title_lsp.cli.context import open_sessions


def run(options: Namespace) -> int:
    library, sessions = open_sessions(options)
    sys.stdout.write(library.export_all(sessions, options.format, masked=not options.unmasked))
    return 0
