"""Reads what surrounds the sessions: settings, folders, processes and workspaces."""
