"""Shows results to people. Each command has a function of its name in one of these modules."""

import pkgutil
from importlib import import_module

from sayso.interfaces.cli.render.page import Page


def render(command: str, result: object) -> None:
    if command == "retract" and hasattr(result, "session"):
        command = "retract session"
    name = "show_" + command.replace(" ", "_").replace("-", "_")
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    next(getattr(each, name) for each in modules if hasattr(each, name))(Page(), result)
