"""The command line, HTTP, MCP and the rest. Each calls operations, or the public `Node`."""

# Every command takes these. They are here so that the hook can read them without loading more.
VALUED_FLAGS = ("--home", "--as", "--session", "--role", "--database")
