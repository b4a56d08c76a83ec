"""Writes beliefs to files for people, spreadsheets and other programs."""
