"""The picker: bare `title-lsp`, `find`, and `resume` with no id. The only user of Textual."""

import logging
import sys
from argparse import Namespace

from title_lsp.app.sessions.filters import Filters
from title_lsp.cli.commands.sessions.resume import continue_in, resume
from title_lsp.cli.context import checked_library, filters_in
from title_lsp.cli.prompts import Refusal
from title_lsp.text import safe_line


def run(options: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("The picker needs a terminal. Give a session's id.")

    from title_lsp.cli.picker.app import Picker

    library = checked_library(options)
    filters = filters_in(options) if options.command == "find" else Filters()
    reword = getattr(options, "reword", False)
    picker = Picker(library, filters, safe_line(" ".join(options.query)), reword=reword)
    logging.disable()  # A log line would be drawn over the screen.
    launch = picker.run()
    logging.disable(logging.NOTSET)
    if not launch:
        return picker.return_code or 0
    folder, fork = getattr(options, "cwd", None), launch.fork or getattr(options, "fork", False)
    if launch.into:
        return continue_in(library, launch.session, launch.into, folder)
    return resume(library, launch.session, folder, options.args, fork)
