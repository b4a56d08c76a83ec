"""Cuts a Markdown document into notes, each of which can be read without the others."""
