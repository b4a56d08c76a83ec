"""Which area a folder writes to, and who gets it."""
