"""Choosing a chain of routes for a package. Nothing here knows of agents, tasks or the clock."""
