"""What the methods for files return."""

from sayso.core.result_base import Result
from sayso.core.results import Fault


class Imported(Result):
    """`unchanged` counts the rows that were claimed already.

    `disagreeing` counts the other values that live sessions of the same actor still claim.
    """

    imported: int
    unchanged: int
    replaced: int
    disagreeing: int


class Packed(Result):
    file: str
    emissions: int


class Unpacked(Result):
    stored: int
    duplicate: int
    refused: int
    pending: int
    refusals: list[Fault]


class Exported(Result):
    """`exported` counts beliefs, the `contested` among them. `pending` proposals are left out."""

    file: str
    format: str
    exported: int
    contested: int
    pending: int
