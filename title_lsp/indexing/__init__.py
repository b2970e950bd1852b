"""Keeps the index in step with the agents' stores and the ledger."""
