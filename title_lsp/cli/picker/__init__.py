"""The picker: bare `title-lsp`, `find`, and `resume` with no id. The only user of Textual."""

import logging
import sys
from argparse import Namespace

from title_lsp.app.sessions.filters import Filters
from title_lsp.cli.commands.resume import resume
from title_lsp.cli.context import checked_library, filters_in
from title_lsp.cli.prompts import Refusal
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("The picker needs a terminal. Give a session's id.")

    from title_lsp.cli.picker.app import Picker

    library = checked_library(options)
    filters = filters_in(options) if options.command == "find" else Filters()
    folder = getattr(options, "cwd", None)
    picker = Picker(library, filters, safe_line(" ".join(options.query)), folder)
    logging.disable()  # A log line would be drawn over the screen.
    session = picker.run()
    logging.disable(logging.NOTSET)
    return resume(library, session, folder, options.args) if session else picker.return_code or 0
