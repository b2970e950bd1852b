"""A background process that writes held titles to agents that are slow to take them.

A command starts it and does not wait, so an agent that hangs cannot block the command.
"""

from title_lsp.app.library import Library

if __name__ == "__main__":
    Library().deliver_titles(wait=True)
