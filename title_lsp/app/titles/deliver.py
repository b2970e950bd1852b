"""A process that hands held titles to the agents that are slow to take them.

A command starts it and does not wait, so that an agent that hangs holds up nobody.
"""

from title_lsp.app.library import Library

if __name__ == "__main__":
    Library().hand_over(wait=True)
