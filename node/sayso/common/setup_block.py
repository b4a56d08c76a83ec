"""Marks the usage notes that `setup` writes into an agent's Markdown, and `import` leaves out."""

BEGIN, END = "<!-- sayso: begin -->", "<!-- sayso: end -->"
# Cursor keeps each rule in a file of its own, so there `setup` writes the front matter too.
CURSOR_FRONT_MATTER = "---\ndescription: Shared memory with Sayso\nalwaysApply: true\n---\n"
