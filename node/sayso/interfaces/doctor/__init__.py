"""`sayso doctor`: what is wrong with a node, and how to mend it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """The result of a check. A warning leaves the node working. `remedy` says how to mend it."""

    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    text: str
    remedy: str | None = None
