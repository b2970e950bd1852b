"""What agents and editors keep beside their sessions: settings, processes and workspaces."""
