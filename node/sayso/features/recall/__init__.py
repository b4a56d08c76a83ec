"""Notes in prose, and finding the beliefs that bear on a question."""
