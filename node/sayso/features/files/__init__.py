"""Importing and exporting beliefs, and carrying the journal in packets."""
