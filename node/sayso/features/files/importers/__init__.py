"""Reads claims from the files that people and other programs save."""
