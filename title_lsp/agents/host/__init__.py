"""Reads the agents' settings, folders, processes and editor workspaces."""
