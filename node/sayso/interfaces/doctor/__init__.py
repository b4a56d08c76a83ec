"""`sayso doctor`: what is wrong with a node, and how to mend it."""

from sayso.interfaces.doctor.command import doctor

__all__ = ["doctor"]
