"""Runs one command: parses it, calls its function, prints the result and picks the exit status."""

import io
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sayso.common.caller import DATABASE_VARIABLE, Caller, working_folder
from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.core.operation import takes
from sayso.interfaces.cli import parsing, passwords
from sayso.interfaces.cli.catalogue import COMMANDS
from sayso.interfaces.cli.output import fail, failure_in, show, show_text
from sayso.interfaces.cli.parsing import HelpWanted, UsageError
from sayso.interfaces.cli.progress import progress_bar
from sayso_router import platforms
from sayso_router.errors import SaysoError
from sayso_router.home import Home

INTERRUPTED = 130


def main(argv: list[str]) -> int:
    wants_json = "--json" in argv[: argv.index("--") if "--" in argv else None]
    _prepare_streams()
    try:
        status = _run_reporting_errors(argv, wants_json)
        sys.stdout.flush()
    except OSError as error:
        # Output has nowhere to go, and Python must not try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            fail(_system_error(error), in_json=False)
        return 1
    return status


def _prepare_streams() -> None:
    """Replaces a stream that the shell has closed, and escapes what a stream cannot encode."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Line by line, so that the two keep their order in one pipe or log.
            stream.reconfigure(
                encoding=platforms.OUTPUT_ENCODING, errors="backslashreplace", line_buffering=True
            )


def _run_reporting_errors(argv: list[str], in_json: bool) -> int:
    try:
        return _run(argv)
    except HelpWanted as wanted:
        show_text("help", str(wanted), in_json)
        return 0
    except SaysoError as error:
        fail(passwords.without_password(error, argv), in_json)
        return 2 if error.code == "usage" else 1
    except KeyboardInterrupt:
        fail(SaysoError("interrupted", "interrupted; what was unfinished changed nothing"), in_json)
        return INTERRUPTED
    except BrokenPipeError:
        raise
    except OSError as error:
        sys.stdout.flush()  # If the output is what failed, this raises again.
        fail(passwords.without_password(_system_error(error), argv), in_json)
        return 1
    except Exception as error:
        # A bug keeps its traceback, but a script still gets its one object.
        fail(SaysoError("internal", f"a fault in Sayso: {type(error).__name__}"), in_json)
        raise


def _system_error(error: OSError) -> SaysoError:
    cause = (error.strerror or str(error)).lower()
    return SaysoError("system", f"{error.filename}: {cause}" if error.filename else cause)


def _run(argv: list[str]) -> int:
    command, rest = parsing.split_command(argv)
    if command is None or command not in COMMANDS:
        return _no_such_command(command, rest)
    row = COMMANDS[command]
    function = row.function
    options, given = parsing.parse(command, rest)
    if passwords.is_url(options.home or ""):  # It would become the name of a folder.
        raise UsageError(passwords.MISPLACED)
    database = options.database or os.environ.get(DATABASE_VARIABLE)
    caller = Caller.resolve(options.home, options.as_actor, options.session, options.role, database)
    with ExitStack() as stack:
        if takes(function, "progress"):
            given["progress"] = stack.enter_context(progress_bar(command))
        first: Any = caller
        project_names = {}
        if command == "join" and given.get("name"):
            _create_node_if_none(caller, given["ticket"], given["name"])
        if row.owner:
            context = Context(caller)
            first = stack.enter_context(with_context(row.owner, context))
            context.work_in(working_folder())
            project_names = context.projects.names()
        supplied = {"named_session": options.session, "in_json": options.json}
        given |= {name: value for name, value in supplied.items() if takes(function, name)}
        result = function(first, **given)
    if result is None:
        return 0
    failure = failure_in(command, result)
    show(row.render, result, options.json, failure, project_names)
    if failure:
        fail(failure, in_json=False)
    return 1 if failure else 0


def _create_node_if_none(caller: Caller, ticket: str, name: str) -> None:
    from sayso_router.wire import tickets

    if not (caller.database or (home := Home(caller.home)).store.exists()):
        caller.require_operator("`join`")
        tickets.read_either(ticket)  # A mistyped one should leave nothing behind.
        home.create(name).db.close()


def _no_such_command(word: str | None, rest: list[str]) -> int:
    if word is None and "--version" in rest:
        from importlib.metadata import version

        in_json = "--json" in rest
        show_text("version", version("sayso") if in_json else f"sayso {version('sayso')}", in_json)
        return 0
    from sayso.interfaces.cli import help

    if not {"-h", "--help"}.isdisjoint(rest):
        raise HelpWanted(help.page_on(word or ""))
    if word is not None:
        raise help.no_such_command(word)
    if "--json" not in rest:
        print(help.page_on(""), end="\n\n", file=sys.stderr)
    raise UsageError("name a command: try `sayso demo`, or see them all with `sayso help all`")
