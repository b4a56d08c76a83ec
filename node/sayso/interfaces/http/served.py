"""Which operations of the table a remote caller may use."""

import os
from typing import NamedTuple

from sayso.core.operation import Operation, Parameter, parameters
from sayso.interfaces import schemas
from sayso.interfaces.json_input import Signature
from sayso.operations import OPERATIONS


class ServedOperation(NamedTuple):
    operation: Operation
    signature: Signature


def path_of(name: str) -> str:
    return "/v1/" + name.replace(" ", "/")


def served() -> dict[str, ServedOperation]:
    """By path. Parameters that name a file or a command are left out, even without `local_only`."""
    found = {}
    for name, operation in OPERATIONS.items():
        declared = parameters(operation.function)
        local = [each for each in declared if _names_file_or_command(each)]
        if not (operation.local_only or any(p.required for p in local)):
            signature = Signature([each for each in declared if each not in local])
            found[path_of(name)] = ServedOperation(operation, signature)
    return found


def _names_file_or_command(parameter: Parameter) -> bool:
    is_path = os.PathLike[str] in schemas.alternatives(parameter.type)
    return is_path or parameter.name in ("path", "file", "cite", "command")
