"""`sayso setup`: adds Sayso to a coding agent's settings, and takes it out again."""
