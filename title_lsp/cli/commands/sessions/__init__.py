"""Commands that find, show, open and mark sessions."""
