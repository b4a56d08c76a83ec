"""The adapter of spec/adapter.md for this node: `python -m sayso.interfaces.adapter`."""
