"""Search for AI agents, by the Model Context Protocol. `tools` has what they can do, and `server` gives it to the SDK.

The `mcp` command serves it on standard input and output, and `over_http` at /mcp.
"""
