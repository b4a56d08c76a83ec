"""What one check has to say."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A warning leaves the node working. `remedy` is None where there is nothing to mend."""

    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    text: str
    remedy: str | None = None
