"""The `setup` command: the agent's files, the node, the model, and then a check of it all."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sayso.common.caller import Caller, default_home, home_folder
from sayso.interfaces.mcp import Toolset
from sayso.interfaces.setup import check, model, node
from sayso.interfaces.setup.agents import AGENT_FILES, HOME_VARIABLES, AgentName, Launcher
from sayso.interfaces.setup.json_edits import has_guard
from sayso.interfaces.setup.plan import OtherSetup, Plan, other_setups
from sayso.interfaces.setup.report import Check, Report, Setup, describe
from sayso_router.errors import SaysoError
from sayso_router.platforms import programs
from sayso_router.progress import Progress, quiet


def setup(
    caller: Caller,
    agent: AgentName,
    *,
    print: bool = False,
    undo: bool = False,
    project: bool = False,
    guard: bool = False,
    ask: bool = False,
    no_projects: bool = False,
    no_model: bool = False,
    tools: Toolset = "daily",
    progress: Progress = quiet,
) -> Setup:
    """Give a coding agent Sayso's hooks, MCP server and usage notes.

    It creates the node if there is none, fetches the model, allows Sayso's memory tools, and checks
    that all of it works. Other settings stay as they are. Each run makes Sayso's match its options.

    Args:
        agent: The agent to set up.
        print: Show what would change, and change nothing.
        undo: Take out what setup put in.
        project: Use the settings of the project in this folder, and not the user's.
        guard: Deny, once, a write or a git command that would harm another session's work.
        ask: Allow no tool in advance.
        no_projects: Keep writing to `general`, on the whole node.
        no_model: Download nothing.
        tools: Offer only the daily MCP tools, or all.
    """
    if caller.database:
        remedy = "leave out --database and SAYSO_DATABASE, to give it a node of its own"
        raise SaysoError("hub", f"an agent cannot use a hub in PostgreSQL: {remedy}")
    launcher = _launcher(caller, project)
    # An undo may have to recognise any rule that a setup can add.
    launcher = launcher._replace(guard=guard, ask=ask and not undo, tools="all" if undo else tools)
    config = AGENT_FILES[agent](launcher, Path.cwd() if project else None)
    others, folder = other_setups(config), os.path.realpath(config.folder)
    plan, report = Plan(config, others, undo=undo), Report(is_dry=print)
    if not print:
        plan.require_writable()
    allowed = [each for each in launcher.allowed() if each in plan.rules_in_force and not undo]
    checks: list[Check] = []
    if undo:
        if not print:
            plan.apply(None)
        standing = _leave([caller, *_earlier_node(caller, plan, project)], folder, others, report)
        with _leaving_as_it_is("The model", report):
            model.leave(folder, standing, report)
        if users := plan.notes_users():
            report.did("keep", "Kept", f"the usage notes, which are also for {', '.join(users)}.")
    else:
        context = node.open_or_create(caller, report)
        try:
            node.join(context, folder, report, projects=not no_projects)
            if not print:
                plan.apply(launcher.options[-1] if launcher.options else None)
            _report_settings(plan, launcher, allowed, report, project=project)
            model.join(context, folder, report, progress, wanted=not no_model)
            if context and not (print or context.is_hub):
                checks = check.run(context, config, launcher, server=not plan.own_servers)
        finally:
            if context:
                context.close()
        former = Report(is_dry=print)
        _leave(_earlier_node(caller, plan, project), folder, others, former)
        report.remarks += former.remarks
    advice = [] if undo else list(config.advice)
    advice += [
        f"{path} has a server called sayso that setup did not put there, so it was left as it is."
        for path in plan.own_servers
    ]
    return Setup(
        agent=agent,
        undone=undo,
        written=not print,
        files=[describe(each, with_diff=print) for each in plan.changes],
        advice=advice,
        node=report.node,
        model=report.model,
        projects=report.projects,
        allowed=allowed,
        checks=checks,
        remarks=report.remarks,
        warnings=report.warnings,
    )


def _launcher(caller: Caller, project: bool) -> Launcher:
    """An agent may lack this shell's PATH and variables, so a user's settings spell paths out.

    A project's have to work on other machines, so they name a node only if `--home` alone chose it.
    """
    script = Path(sys.executable).with_name(f"sayso{programs.SUFFIX}")
    program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "sayso"]
    home = caller.home.absolute()
    is_default = home == Path(default_home()).expanduser()
    if project:
        is_implied = home == home_folder(None)
    else:
        is_implied = is_default and not any(map(os.environ.get, HOME_VARIABLES))
    options = [] if is_implied else ["--home", str(home)]
    return Launcher(["sayso"] if project else program, options, not is_default)


def _report_settings(
    plan: Plan, launcher: Launcher, allowed: Sequence[str], report: Report, *, project: bool
) -> None:
    rest = (
        f"these tools to run unasked: {', '.join(allowed)}." if allowed else "no tool in advance."
    )
    report.did("allow", "Allowed", rest)
    if launcher.guard:
        rest = "the guard: a first attempt that would harm another session's work is denied."
        report.did("set", "Set", rest)
    elif any(has_guard(e.before or "") and not has_guard(e.after or "") for e in plan.changes):
        report.warnings.append(
            "This drops the guard that was set up. To keep it, repeat with `--guard`."
        )
    if project and launcher.options:
        report.warnings.append(
            "The project's settings name the node by its path on this machine."
            " To commit them, choose it with SAYSO_HOME in place of `--home`."
        )


def _earlier_node(caller: Caller, plan: Plan, project: bool) -> list[Caller]:
    """The one that the last setup here used, if it is not the caller's."""
    if plan.earlier is None:
        return []
    home = home_folder(plan.earlier.home or (None if project else default_home()))
    return [] if home.resolve() == caller.home.resolve() else [caller._replace(home=home)]


def _leave(
    nodes: Sequence[Caller], folder: str, others: Sequence[OtherSetup], report: Report
) -> list[str]:
    """Returns the folders of the setups that are known to stand."""
    standing = [os.path.realpath(each.config.folder) for each in others]
    # Release 1.0 did not tell the node of a setup, so any of those may be using it.
    unlisted = [path for path, each in zip(standing, others, strict=True) if not each.record.name]
    for each in nodes:
        with _leaving_as_it_is(f"The node in {each.home}", report):
            standing += node.leave(each, folder, unlisted, report)
    return standing


@contextmanager
def _leaving_as_it_is(what: str, report: Report) -> Iterator[None]:
    """A broken node is a likely reason for an undo, and so must not stop one."""
    try:
        yield
    except (SaysoError, OSError) as error:
        cause = error.text if isinstance(error, SaysoError) else error
        report.warnings.append(f"{what} was left as it is: {cause}.")
