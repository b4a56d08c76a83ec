"""The ways in. Each derives from the table of operations, or uses the public `Node`."""

# Every command takes these. They are here so that the hook can read them without loading more.
VALUED_FLAGS = ("--home", "--as", "--session", "--role")
