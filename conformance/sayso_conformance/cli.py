"""The command line: its arguments, and its exit status."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .spec import PROFILES

PASSED, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130
TIMEOUT = 20

_ADAPTER_HELP = "the command that runs a node's adapter, or `reference` for this project's"


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < 10**9:
            raise argparse.ArgumentTypeError(f"{text} is not a positive number of a usable size")
        return value

    return number


def _add_selection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing cases (repeats add up, and kinds narrow)")
    group.add_argument("--profile", action="append", default=[], choices=PROFILES)
    group.add_argument(
        "--case", action="append", default=[], metavar="GLOB", help="by name, such as 'sync.*'"
    )
    group.add_argument(
        "--requirement", action="append", default=[], metavar="ID", help="by id, such as EM-8"
    )


def _add_pace(parser: argparse.ArgumentParser, jobs: int) -> None:
    parser.add_argument(
        "--jobs", type=_positive(int), default=jobs, metavar="N", help=f"how many at once ({jobs})"
    )
    parser.add_argument(
        "--timeout",
        type=_positive(float),
        default=TIMEOUT,
        metavar="SECONDS",
        help=f"how long to wait for any one answer ({TIMEOUT})",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sayso-conformance", description="Tests a Sayso node from the outside."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    cores = min(os.cpu_count() or 1, 8)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.add_argument("--json", action="store_true", help="print one JSON object")
        return added

    run = command("run", "Run the cases against a node.")
    target = run.add_mutually_exclusive_group(required=True)
    target.add_argument("--adapter", metavar="COMMAND", help=_ADAPTER_HELP)
    target.add_argument("--ticket", help="a running node's ticket; only safe cases are run")
    _add_selection(run)
    # Much of a case is spent waiting for a disk or a clock, so there are more jobs than cores.
    _add_pace(run, cores + 4)
    run.add_argument(
        "--expected-failures", type=Path, metavar="FILE", help="cases that have to fail, one a line"
    )
    run.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    run.add_argument("--html", type=Path, metavar="FILE", help="also write a web page")

    _add_selection(command("list", "List the cases."))
    command("coverage", "Check that every MUST in the spec has a case.")

    differential = command("differential", "Compare nodes' beliefs on random histories.")
    interop = command("interop", "Link nodes to each other, directly and through hubs.")
    for comparing, jobs in [(differential, cores + 1), (interop, 2)]:
        comparing.add_argument(
            "--adapter", action="append", required=True, metavar="COMMAND", help=_ADAPTER_HELP
        )
        _add_pace(comparing, jobs)
    for linking in (run, interop):
        linking.add_argument(
            "--websocket", action="store_true", help="run every link inside a WebSocket"
        )
    differential.add_argument(
        "--histories", type=_positive(int), default=100, metavar="N", help="how many (100)"
    )
    differential.add_argument(
        "--seed", type=int, default=0, metavar="S", help="the first history's seed (0)"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # Imported late, so that --help and a slip in the arguments are answered at once.
    from .commands import COMMANDS
    from .harness.checks import Unfit, Unusable

    try:
        return PASSED if COMMANDS[options.command](options) else FAILED
    except Unusable as error:
        return _complain(str(error), WRONG_USAGE)
    except Unfit as error:
        return _complain(str(error), FAILED)
    except KeyboardInterrupt:
        return _complain("Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        # Whoever read the output has gone. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return _complain(f"The suite could not go on: {error!r}.", FAILED)


def _complain(sentence: str, status: int) -> int:
    print(f"sayso-conformance: {sentence}", file=sys.stderr)
    return status
