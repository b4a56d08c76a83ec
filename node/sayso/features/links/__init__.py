"""Links to other nodes: making them, serving them, and looking at the network."""
