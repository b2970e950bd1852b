"""`export`."""

import sys
from argparse import Namespace

from title_lsp.cli.context import find_session, open_library


def run(options: Namespace) -> int:
    library = open_library(options)
    session = find_session(library, options.id)
    sys.stdout.write(library.export(session, options.format, masked=not options.unmasked)["text"])
    return 0
