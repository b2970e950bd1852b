"""The built-in titler, for use from Python."""

from collections.abc import Sequence

from title_lsp.session import Message
from title_lsp.titling.label import quote


def guess_title(dialog: Sequence[Message], *, latest: bool = False) -> str | None:
    """A quotation that names the main work or, with `latest`, the latest work.

    None only if the user typed nothing that can be shown.
    """
    return quote(dialog, latest=latest)
