"""Confidences, which some people write from 0 to 1 and others from 0 to 100."""

import re
from collections import defaultdict
from typing import Literal, NamedTuple

from sayso.common.text_files import note
from sayso.features.files.importers.rows import Places, import_error
from sayso_router.errors import SaysoError

_WRITTEN = re.compile(r"(\d{1,3}|(?=\.\d))(\.\d+)?(e[-+]?\d{1,3})? ?(%)?", re.ASCII | re.IGNORECASE)

# These are written like 85%, 85, 85.0, 0.85, 1.0, 1 and 0.
Form = Literal["marked", "whole", "padded", "fraction", "padded one", "one", "zero"]


class Confidence(NamedTuple):
    percent: int
    form: Form


def read_confidence(field: object) -> Confidence:
    """Reads a bare 1 as 100%. Only the rest of its column can show that it means 1%."""
    found = _WRITTEN.fullmatch(str(field).strip().replace(",", "."))
    if found and (number := float(found[0].rstrip("% "))) <= 100:
        if found[4]:
            return Confidence(round(number), "marked")
        if number == 1:
            return Confidence(100, "padded one" if found[2] else "one")
        if number < 1:
            return Confidence(round(number * 100), "fraction" if number else "zero")
        if number.is_integer():
            return Confidence(round(number), "padded" if found[2] else "whole")
    wanted = "a whole number from 0 to 100, or a fraction from 0.0 to 1.0"
    raise SaysoError("bad-file", f"the confidence has to be {wanted}, not {str(field)[:40]!r}")


def meaning_of_one(places: defaultdict[Form, Places], *, exported: bool) -> int:
    """The percentage that a bare 1 stands for, given where each form stands in its column."""
    fractions = places["fraction"] + places["padded one"]
    percentages = places["whole"] + places["padded"]
    unclear = places["one"] if fractions and percentages else Places()
    if places["padded"]:  # A program that writes 85% as 85.0 writes 1% as 1.0.
        unclear = unclear or places["padded one"]
    if unclear:
        cause = "this confidence could be 1% or 100%, as the column has numbers over 1 too"
        raise import_error(unclear.first, f"{cause}: write it with a % sign")
    if fractions and percentages:
        how = "a confidence up to 1.0 was read as a fraction, and the others as percent"
        note(f"{fractions}: {how}")
    if places["one"] and not (fractions or percentages or exported):
        note(f"{places['one']}: a confidence of 1 was read as 1%; for certainty write 100 or 1.0")
    return 100 if fractions else 1
