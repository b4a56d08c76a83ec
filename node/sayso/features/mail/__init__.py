"""Sealed mail between actors."""
