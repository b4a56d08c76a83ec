"""`sayso hook` as the catalogue knows it. The command itself starts without any of that."""

from sayso.common.caller import Caller
from sayso.interfaces.hook import run


def hook(caller: Caller, agent: str) -> None:
    """Take one event of a coding agent's on standard input.

    It warns and never blocks: it exits 0 within a second, whatever is wrong.

    Args:
        agent: claude-code, codex, gemini-cli or cursor.
    """
    run(["--home", str(caller.home), "hook", agent])
