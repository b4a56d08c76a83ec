"""The formats of the protocol. Nothing here does I/O or reads a clock.

Two libraries were chosen for speed. Every body is checked against its schema, which takes
jsonschema-rs 1.4 microseconds and `jsonschema` 100. PyNaCl verifies a signature in 100
microseconds, and `cryptography` in 188. `cryptography` also accepts the 20 vectors with a
small-order or non-canonical point, which SIG-3 forbids. Each time is the best of five, on claim
bodies and a 300-byte message.
"""
