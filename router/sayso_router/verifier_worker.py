"""The program of a worker process that checks signatures. `verifier.py` starts it by its path.

Its standard input is a socket that carries both requests and answers, so that nothing printed by
an imported module can be mistaken for an answer. Each request is one value in `marshal` format:

1. The parent's import path, and the file of its `emission` module. The answer is one byte.
2. Then any number of lists of envelopes. The answer has 32 bytes for each envelope: its id if the
   signature is good, or else zeros. Unlike a yes or no, an id cannot be given to the wrong
   envelope if the two processes get out of step.

The parent kills the worker when it is done. If the parent dies, the next read fails and ends it.
"""

import hashlib
import marshal
import socket
import sys

_TIMEOUT_SECONDS = 60


def main() -> None:
    connection = socket.socket(fileno=0)
    connection.settimeout(_TIMEOUT_SECONDS)
    requests = connection.makefile("rb")
    sys.path[:], parents_file = marshal.load(requests)
    # Python runs this in isolated mode, so Sayso may be found only on the parent's import path.
    from sayso_router.wire import emission

    if emission.__file__ != parents_file:
        return  # This is another copy of Sayso, whose rules may differ from the parent's.
    connection.sendall(b"!")
    while True:
        ids = (
            hashlib.sha256(envelope).digest() if emission.is_signed(envelope) else bytes(32)
            for envelope in marshal.load(requests)
        )
        connection.sendall(b"".join(ids))


if __name__ == "__main__":
    main()
