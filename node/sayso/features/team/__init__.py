"""A team's memory and plans (spec/team.md)."""
