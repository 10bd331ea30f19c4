"""The front end for other apps, which speak MCP."""
