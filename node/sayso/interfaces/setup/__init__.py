"""`sayso setup`: wires a coding agent to this node, and takes the wiring out again."""
