"""Choosing the agent for a package."""
