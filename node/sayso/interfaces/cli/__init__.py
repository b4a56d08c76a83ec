"""The `sayso` command."""

import sys

from sayso.interfaces import VALUED_FLAGS

_SWITCHES = ("--json", "--version")


def main(argv: list[str] | None = None) -> int:
    given = sys.argv[1:] if argv is None else list(argv)
    if _is_hook(given):  # It runs before each write of an agent's, and may never exit 2.
        from sayso.interfaces.hook import run, run_and_exit

        return run_and_exit(given) if argv is None else run(given)
    from sayso.interfaces.cli.dispatch import main as run_command

    return run_command(given)


def _is_hook(argv: list[str]) -> bool:
    """Whether `hook` is the command, however wrong the flags around it."""
    if "hook" not in argv or "--help" in argv or "-h" in argv:
        return False
    at = argv.index("hook")
    previous = ["", *argv]
    for word, flag in zip(argv[:at], previous, strict=False):
        is_value = flag.startswith("-") and "=" not in flag and flag not in _SWITCHES
        if not (word.startswith("-") or is_value):
            return False
    if previous[at] not in VALUED_FLAGS:
        return True
    from sayso.interfaces.hook.dialects import AGENTS

    # Either the flag's value is "hook", or an unset variable has left the flag without one.
    return any(each in argv[at + 1 : at + 2] for each in (*AGENTS, "hook"))
