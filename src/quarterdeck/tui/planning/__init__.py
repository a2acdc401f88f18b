"""Editing a plan's packages before anything starts."""
