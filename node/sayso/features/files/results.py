"""What the methods for files return."""

from sayso.core.result_base import Result
from sayso.core.results import Fault


class Imported(Result):
    """`unchanged` counts the rows that were claimed already.

    `disagreeing` counts the actor's other values that were left standing: those of its other live
    sessions, and in a sync those from elsewhere. `retracted` counts what a sync found to be gone
    from the file. `partial` says that the file is one page of a longer export.
    """

    imported: int
    unchanged: int
    replaced: int
    disagreeing: int
    retracted: int = 0
    partial: bool = False


class Packed(Result):
    file: str
    emissions: int


class Unpacked(Result):
    """`fault` says what failed after the emissions were stored, such as judging them."""

    stored: int
    duplicate: int
    refused: int
    pending: int
    refusals: list[Fault]
    fault: str | None
    fault_code: str | None


class Exported(Result):
    """`exported` counts beliefs, the `contested` among them. `pending` proposals are left out."""

    file: str
    format: str
    exported: int
    contested: int
    pending: int
