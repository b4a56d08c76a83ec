"""`sayso demo`: the whole story, on real processes over loopback."""

from sayso.interfaces.demo.command import demo

__all__ = ["demo"]
