"""The link protocol as a state machine: it is given bytes and the time, and returns bytes.

It reaches the node only through the interfaces in `ports`.
"""
