"""Files, folders, programs and the agent that this process runs in."""
