"""What the methods for files return."""

from dataclasses import dataclass

from sayso.core.results import Fault


@dataclass(frozen=True, kw_only=True)
class Imported:
    """`unchanged` counts the rows that were claimed already.

    `disagreeing` counts the other values that live sessions of the same actor still claim.
    """

    imported: int
    unchanged: int
    replaced: int
    disagreeing: int


@dataclass(frozen=True, kw_only=True)
class Packed:
    file: str
    emissions: int


@dataclass(frozen=True, kw_only=True)
class Unpacked:
    stored: int
    duplicate: int
    refused: int
    pending: int
    refusals: list[Fault]


@dataclass(frozen=True, kw_only=True)
class Exported:
    """`exported` counts beliefs, the `contested` among them. `pending` proposals are left out."""

    file: str
    format: str
    exported: int
    contested: int
    pending: int
