"""Which operations of the table a remote caller may use."""

import os
from typing import NamedTuple

from sayso.core.operation import Operation, Parameter, parameters
from sayso.interfaces import schemas
from sayso.interfaces.arguments import Signature
from sayso.operations import OPERATIONS


class Served(NamedTuple):
    operation: Operation
    signature: Signature


def path_of(name: str) -> str:
    return "/v1/" + name.replace(" ", "/")


def served() -> dict[str, Served]:
    """By path. Signatures are checked too, so that a forgotten mark in the table opens nothing."""
    found = {}
    for name, operation in OPERATIONS.items():
        declared = parameters(operation.function)
        local = [each for each in declared if _reaches_the_machine(each)]
        if not (operation.local_only or any(p.required for p in local)):
            signature = Signature([each for each in declared if each not in local])
            found[path_of(name)] = Served(operation, signature)
    return found


def _reaches_the_machine(parameter: Parameter) -> bool:
    is_path = os.PathLike[str] in schemas.alternatives(parameter.type)
    return is_path or parameter.name in ("path", "file", "command")
