"""Pseudo-terminals and their emulation."""
