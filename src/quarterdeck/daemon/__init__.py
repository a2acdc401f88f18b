"""The background process: connections, roles and dispatch."""
