"""Processes, the sandbox and paths."""
