"""Reads a text file in whichever encoding an ordinary program saved it."""

import codecs
import re
from pathlib import Path

from sayso_router import files
from sayso_router.errors import SaysoError

MAX_BYTES = 256 * 1024 * 1024

# UTF-32 first, as its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    with files.explained("read", path), path.open("rb") as file:
        data = b"" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
        if max(len(data), path.stat().st_size) > MAX_BYTES:
            raise SaysoError("too-large", f"{path} is over 256 MiB: split it")
    return decode(data, str(path))


def decode(data: bytes, name: str) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SaysoError("bad-file", f"{name} is a workbook or an archive: save the sheet as CSV")
    encoding = next((each for mark, each in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        if encoding is None and _looks_western(data):
            note(f"{name}, line {line}: the text is not UTF-8, so it was read as Windows-1252")
            return data.decode("cp1252")
        raise SaysoError(
            "bad-file", f"{name}, line {line}: the text is not UTF-8 or UTF-16; save it as UTF-8"
        ) from None


def _looks_western(data: bytes) -> bool:
    """Excel's plain CSV has a lone accent here and there.

    Other scripts come in runs of high bytes, and damaged UTF-8 still has sound characters in it.
    """
    unlike = rb"[\x81\x8d\x8f\x90\x9d\x00]|[\x80-\xff]{3}|[\xc2-\xc5][\x80-\xbf]"
    return re.search(unlike, data) is None


def note(text: str) -> None:
    """Says what was assumed about a file. With no logging set up, it goes to standard error."""
    import logging  # Slow to load, and seldom needed.

    logging.getLogger("sayso").warning("note: %s", text if text.isprintable() else ascii(text))
