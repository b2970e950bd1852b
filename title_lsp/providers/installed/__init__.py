"""An agent that the user has installed, used as a model with its own sign-in."""
