"""The model that turns text into vectors. Only `model` and `matrix` need the extra's libraries.

Vectors are scanned in full, because an index would need a daemon or a SQLite extension, which many
Pythons cannot load. Two larger models were tried on the development notes: all-MiniLM-L12-v2 did
about as well, and all-mpnet-base-v2, at five times the size, was ten points better.
"""
