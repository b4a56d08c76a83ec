"""Creating and looking after a node: its store, keys and tokens."""
