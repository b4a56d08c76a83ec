"""Removing text from this node and from others."""
