"""Transcript formats: one module per agent, behind `agent.Agent`."""
