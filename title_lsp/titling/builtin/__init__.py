"""The built-in titler: a title from the words of the dialog, with no model.

`topic` finds the exchange to name, `prose` reads it, a module for each language proposes
candidates, and `choice` ranks them by `salience`. `subjects` adds keywords.
"""

from title_lsp.titling.builtin.topic import guess_title

__all__ = ["guess_title"]
