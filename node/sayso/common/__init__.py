"""Helpers that know nothing of the store: times, quoting, text files, processes and the caller."""
