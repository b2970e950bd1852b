"""Commands that give titles, and undo changes."""
