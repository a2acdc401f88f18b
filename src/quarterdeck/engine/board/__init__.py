"""Each project's board, and the MCP server by which agents reach it."""
