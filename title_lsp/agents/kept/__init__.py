"""Our own copies of sessions, which outlive an agent's clean-up and damage to its files."""
