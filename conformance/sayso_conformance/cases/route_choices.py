"""routing.md: the node's choices of a next hop, against a model of the spec."""

from ..harness.case import Section

case = Section("routes", "routing")
