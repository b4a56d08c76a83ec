"""Every failure that Sayso expects, each with a fixed code and a sentence for people."""


class SaysoError(Exception):
    """Something was refused or failed. `code` is for programs; the text names cause and remedy."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(code, text)
        self.code = code
        self.text = text

    def __str__(self) -> str:
        return self.text


class Refusal(SaysoError):
    """One emission or value breaks the protocol. Those around it are unaffected."""


class StoreError(SaysoError):
    """The node's files cannot be read or written. The failed transaction changed nothing."""


class LinkFailure(SaysoError):
    """We are ending a connection, or could not make one."""


class FailedByPeer(LinkFailure):
    """The peer ended the connection with an `error` frame. The text is the peer's own."""
