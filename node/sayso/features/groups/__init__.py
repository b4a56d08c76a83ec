"""Founding, joining and leaving groups, whose members believe each other."""
