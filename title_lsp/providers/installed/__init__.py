"""An agent that the user has installed, asked for a title with its own sign-in."""
