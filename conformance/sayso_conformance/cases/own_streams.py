"""emissions.md and standing.md: the streams that the node itself writes."""

from ..harness.case import Section

case = Section("emissions", "format")
