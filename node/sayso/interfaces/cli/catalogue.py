"""Which commands there are: the operations that have a help topic, and those listed here."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sayso.core.operation import Operation, lazily, under_topic
from sayso.operations import OPERATIONS

if TYPE_CHECKING:
    from sayso.features.admin import text as admin_text
    from sayso.features.claims import text as claims_text
    from sayso.features.erasure import text as erasure_text
    from sayso.interfaces import mcp
    from sayso.interfaces.cli import commands, completion, console, help, hook, serve, text
    from sayso.interfaces.demo import command as demo
    from sayso.interfaces.demo import text as demo_text
    from sayso.interfaces.doctor import command as doctor
    from sayso.interfaces.doctor import text as doctor_text
    from sayso.interfaces.setup import command as setup
    from sayso.interfaces.setup import text as setup_text
else:  # As in `sayso.operations`, nothing is imported until it is called.
    admin_text, claims_text, erasure_text = (
        lazily(f"sayso.features.{each}.text") for each in ("admin", "claims", "erasure")
    )
    mcp = lazily("sayso.interfaces.mcp")
    commands, completion, console, help, hook, serve, text = (
        lazily(f"sayso.interfaces.cli.{each}")
        for each in ("commands", "completion", "console", "help", "hook", "serve", "text")
    )
    demo, demo_text, doctor, doctor_text, setup, setup_text = (
        lazily(f"sayso.interfaces.{folder}.{each}")
        for folder in ("demo", "doctor", "setup")
        for each in ("command", "text")
    )

TOPICS = {
    "memory": "Notes, recall and beliefs",
    "claims": "Claiming, retracting and erasing",
    "review": "Deciding what the policy leaves open",
    "policy": "Trust, rules and the ontology",
    "agents": "Coding agents, MCP, HTTP and the console",
    "pulse": "Sessions that work side by side",
    "team": "Team memory and plans",
    "network": "Links to other nodes",
    "mail": "Mail between actors",
    "admin": "Looking after a node",
}

# These need a terminal, a process of their own or no node, or choose between two operations.
# Each is a function whose first argument is the caller.
_OWN = [
    *under_topic(
        "claims",
        Operation("retract", commands.retract, claims_text.show_retracted),
        Operation("erase", commands.erase, erasure_text.show_erase),
    ),
    *under_topic(
        "agents",
        Operation("setup", setup.setup, setup_text.show_setup),
        Operation("mcp", mcp.mcp, None),
        Operation("hook", hook.hook, None),
        Operation("console", console.console, text.show_console),
    ),
    *under_topic("network", Operation("serve", serve.serve, None)),
    *under_topic(
        "admin",
        Operation("demo", demo.demo, demo_text.show_demo),
        Operation("init", commands.init, admin_text.show_init),
        Operation("doctor", doctor.doctor, doctor_text.show_doctor),
        Operation("verify", commands.verify, admin_text.show_verify),
        Operation("restore", commands.restore, admin_text.show_restore),
        Operation("completion", completion.completion, None),
        Operation("help", help.help, None),
    ),
]

COMMANDS = {name: each for name, each in OPERATIONS.items() if each.topic}
COMMANDS |= {each.name: each for each in _OWN}


def function_of(command: str) -> Callable[..., Any]:
    return COMMANDS[command].function
