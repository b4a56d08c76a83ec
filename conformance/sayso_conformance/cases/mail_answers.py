"""routing.md: each way in which a hop may answer, or not answer, a parcel."""

from ..harness.case import Section

case = Section("mail", "routing")
