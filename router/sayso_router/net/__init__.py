"""Sockets, TLS and supervision on trio. Writes to the store run in worker threads."""
