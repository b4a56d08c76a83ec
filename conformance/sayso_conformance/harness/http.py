"""The heads of HTTP requests and answers, as far as an upgrade or a tunnel needs them."""

from contextlib import suppress
from typing import NamedTuple

import trio

from .checks import Failure
from .context import FROM_NODE, TO_NODE, Context
from .display import start_of_bytes

_LONGEST_HEAD = 65_536


class HungUp(Failure):
    """The node closed before it had sent a whole head."""


class Head(NamedTuple):
    """The words of its first line, and its headers by their names in lower case."""

    words: list[str]
    headers: dict[str, str]

    def lists(self, name: str, token: str) -> bool:
        return token in (it.strip().lower() for it in self.headers.get(name, "").split(","))


def head_bytes(line: str, headers: dict[str, str]) -> bytes:
    return "\r\n".join([line, *(f"{name}: {it}" for name, it in headers.items()), "", ""]).encode()


class Http:
    def __init__(self, context: Context, party: str, stream: trio.abc.Stream) -> None:
        self.context, self.party, self.stream = context, party, stream
        # What has come after the last head.
        self.rest = b""

    async def send(self, line: str, headers: dict[str, str]) -> None:
        self.context.record(self.party, TO_NODE, line, headers)
        with suppress(trio.BrokenResourceError):
            await self.stream.send_all(head_bytes(line, headers))

    async def receive(self, expected: str) -> Head:
        with self.context.waiting_for(expected):
            while b"\r\n\r\n" not in self.rest:
                data = b""
                with suppress(trio.BrokenResourceError):
                    data = bytes(await self.stream.receive_some())
                if not data:
                    raise HungUp("The node closed the connection", expected, "a bare disconnect")
                self.rest += data
                if not self.rest[:1].isalpha() or len(self.rest) > 2 * _LONGEST_HEAD:
                    raise Failure("What the node sent", expected, start_of_bytes(self.rest, 20))
        head, _, self.rest = self.rest.partition(b"\r\n\r\n")
        line, *lines = head.decode("latin-1").split("\r\n")
        fields = (it.partition(":") for it in lines)
        headers = {name.lower(): value.strip() for name, _, value in fields}
        self.context.record(self.party, FROM_NODE, "", line, headers)
        return Head(line.split(" ", 2), headers)
