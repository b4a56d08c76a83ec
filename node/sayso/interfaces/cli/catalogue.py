"""Which commands there are: the operations that have a help topic, and those listed here."""

from typing import TYPE_CHECKING

from sayso.core.operation import Operation, lazily, under_topic
from sayso.operations import OPERATIONS

if TYPE_CHECKING:
    from sayso.features.admin import text as admin_text
    from sayso.features.beliefs import text as beliefs_text
    from sayso.features.claims import text as claims_text
    from sayso.features.erasure import text as erasure_text
    from sayso.features.recall import text as recall_text
    from sayso.interfaces import mcp
    from sayso.interfaces.cli import commands, completion, console, help, serve, sharing
    from sayso.interfaces.demo import command as demo
    from sayso.interfaces.doctor import command as doctor
    from sayso.interfaces.service import command as service
    from sayso.interfaces.setup import command as setup
    from sayso.interfaces.setup import report as setup_report
else:  # As in `sayso.operations`, nothing is imported until it is called.
    admin_text, beliefs_text, claims_text, erasure_text, recall_text = (
        lazily(f"sayso.features.{each}.text")
        for each in ("admin", "beliefs", "claims", "erasure", "recall")
    )
    mcp = lazily("sayso.interfaces.mcp")
    setup_report = lazily("sayso.interfaces.setup.report")
    commands, completion, console, help, serve, sharing = (
        lazily(f"sayso.interfaces.cli.{each}")
        for each in ("commands", "completion", "console", "help", "serve", "sharing")
    )
    demo, doctor, service, setup = (
        lazily(f"sayso.interfaces.{each}.command")
        for each in ("demo", "doctor", "service", "setup")
    )

TOPICS = {
    "memory": "Notes, recall and beliefs",
    "claims": "Claiming, retracting and erasing",
    "review": "Deciding what the policy leaves open",
    "policy": "Trust, rules and the ontology",
    "agents": "Coding agents, MCP, HTTP and the console",
    "pulse": "Sessions that work side by side",
    "team": "Team memory and plans",
    "groups": "A team whose hub cannot read",
    "network": "Links to other nodes",
    "mail": "Mail between actors",
    "admin": "Looking after a node",
}

# These need a terminal, a process of their own or no node, or choose between two operations.
# Each is a function whose first argument is the caller.
_OWN = [
    *under_topic(
        "memory",
        Operation("model install", commands.model_install, recall_text.show_model),
        Operation("model remove", commands.model_remove, recall_text.show_model),
    ),
    *under_topic(
        "claims",
        Operation("retract", commands.retract, claims_text.show_retracted),
        Operation("erase", commands.erase, erasure_text.show_erase),
    ),
    *under_topic(
        "agents",
        Operation("project share", sharing.project_share, None),
        Operation("setup", setup.setup, setup_report.show_setup),
        Operation("mcp", mcp.mcp, None),
        Operation("hook", commands.hook, None),
        Operation("console", console.console, console.show_console),
    ),
    *under_topic(
        "network",
        Operation("serve", serve.serve, None),
        Operation("service install", service.install, service.show_install),
        Operation("service remove", service.remove, service.show_remove),
    ),
    *under_topic(
        "admin",
        Operation("demo", demo.demo, demo.show_demo),
        Operation("init", commands.init, admin_text.show_init),
        Operation("doctor", doctor.doctor, doctor.show_doctor),
        Operation("verify", commands.verify, admin_text.show_verify),
        Operation("rebuild", commands.rebuild, beliefs_text.show_rebuild),
        Operation("restore", commands.restore, admin_text.show_restore),
        Operation("move", commands.move, admin_text.show_move),
        Operation("completion", completion.completion, None),
        Operation("help", help.help, None),
    ),
]

COMMANDS = {name: each for name, each in OPERATIONS.items() if each.topic}
COMMANDS |= {each.name: each for each in _OWN}
