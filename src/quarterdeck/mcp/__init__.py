"""The MCP server through which a lead agent delegates. Like the CLI, it holds no rules."""
