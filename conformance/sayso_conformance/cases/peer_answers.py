"""sync.md: each way in which a peer may answer, or not answer, what the node asks."""

from ..harness.case import Section

case = Section("answers", "link")
