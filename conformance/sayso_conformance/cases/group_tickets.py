"""groups.md: a hub's tickets and invitations, under every rule for tickets."""

from ..harness.case import Section

case = Section("groups.hub", "groups")
