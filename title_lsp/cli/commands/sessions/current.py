"""`current` prints the label of the session that it runs in."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import Namespace


def print_if_indexed(*, for_tmux: bool) -> bool:
    from title_lsp.app.sessions.current_label import cached_label

    if label := cached_label():
        try:
            _print(label, for_tmux)
            sys.stdout.flush()
        except OSError:
            return False  # The full command handles a closed pipe.
    return label is not None


def run(options: "Namespace") -> int:
    import json

    from title_lsp.cli.context import checked_library

    # With no scan, so that the size of the history does not matter.
    library = checked_library(options)
    row = library.row(library.current())
    _print(json.dumps(row) if options.json else row["label"], options.tmux)
    return 0


def _print(label: str, for_tmux: bool) -> None:
    text = label.replace("#", "##") if for_tmux else label
    sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, "replace"))
