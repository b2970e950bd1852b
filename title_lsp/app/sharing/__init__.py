"""Taking a session elsewhere: to a file, or into an agent."""
