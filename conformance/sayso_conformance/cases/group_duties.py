"""groups.md: a follower's duties, among members that misbehave and as time passes."""

from ..harness.case import Section

case = Section("groups.duties", "groups")
