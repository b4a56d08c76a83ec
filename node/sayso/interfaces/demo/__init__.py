"""`sayso demo`: the whole story, on real processes over loopback."""
