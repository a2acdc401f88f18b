"""Adapters that turn each vendor's protocol into one event set."""
