"""The base class of what operations return."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Result:
    """Each subclass is a frozen dataclass with keyword-only fields, so that more can be added."""

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("sayso."):  # A program's subclass may be decorated already.
            dataclass(frozen=True, kw_only=True)(cls)
