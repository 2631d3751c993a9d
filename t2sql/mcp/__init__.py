"""The MCP server. Start at server.py."""
