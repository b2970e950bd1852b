"""`export` writes sessions to standard output."""

import sys
from argparse import Namespace

from title_lsp.cli.context import find_session, open_library


def run(options: Namespace) -> int:
    library = open_library(options)
    sessions = dict.fromkeys(find_session(library, name) for name in options.ids)
    sys.stdout.write(library.export_all(sessions, options.format, masked=not options.unmasked))
    return 0
