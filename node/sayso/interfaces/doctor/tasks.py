"""Checks that claims get judged, and that the server's tasks are not failing."""

from collections.abc import Iterator

from sayso.common.caller import Caller
from sayso.core.context import Context
from sayso.interfaces.doctor import Check
from sayso_router import faults
from sayso_router.router import Router


def tasks(caller: Caller, router: Router) -> Iterator[Check]:
    context = Context(caller, router)
    is_served = context.home.is_served()
    found = list(faults.recorded(router, is_served=is_served).values())
    if not (is_served or context.is_hub):
        fault = faults.attempt(faults.JUDGING, context.projection.catch_up)
        if fault and fault.code == "internal":  # The check of the store reports the others.
            found.append(fault.text)
    for text in found:
        cause, _, remedy = text.rpartition(": ")
        yield Check("tasks", "failed", cause, remedy)
