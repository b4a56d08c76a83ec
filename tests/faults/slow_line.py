"""A proxy on loopback that passes only so many bytes a second, in each direction."""

import socket
import threading
import time
from contextlib import contextmanager, suppress


@contextmanager
def slow_line(address, rate):
    """Gives the address to dial in place of this one."""
    host, _, port = address.rpartition(":")
    ends, pumps, stopping = [], [], threading.Event()

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(rate // 20):
                time.sleep(len(data) / rate)
                target.sendall(data)
        _cut(source, target)

    def accept():
        while not stopping.is_set():
            with suppress(TimeoutError):
                pair = (listener.accept()[0], socket.create_connection((host, int(port))))
                ends.extend(pair)
                for way in (pair, pair[::-1]):
                    pumps.append(threading.Thread(target=pump, args=way))
                    pumps[-1].start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.05)
        accepting = threading.Thread(target=accept)
        accepting.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            stopping.set()
            accepting.join()
            _cut(*ends)
            for each in pumps:
                each.join()
            for each in ends:
                each.close()


def _cut(*ends):
    for each in ends:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
