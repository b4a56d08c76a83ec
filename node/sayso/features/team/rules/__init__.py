"""The rules of team memory and plans (spec/team.md). Nothing here does I/O or reads a clock."""
