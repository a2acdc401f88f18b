"""Quarterdeck: queue tasks for coding agents, check their work and land it."""

__version__ = "0.1.0"
