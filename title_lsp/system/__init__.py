"""Files, folders and programs on this machine."""
