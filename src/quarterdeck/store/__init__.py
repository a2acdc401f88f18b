"""Durable state: SQLite and the task logs."""
