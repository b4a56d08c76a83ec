"""Reads a text file in whichever encoding an ordinary program saved it."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, TextIO

from sayso_router import files
from sayso_router.errors import SaysoError

MAX_BYTES = 256 * 1024 * 1024
_CHUNK_BYTES = 1024 * 1024

# UTF-32 first, as its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    return decode(b"".join(_read_chunks(path)), str(path))


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """For a file that may be too big to hold. Every line ends in a line feed.

    It reads a copy, since finding the encoding takes a pass of its own, and a pipe allows only one.
    """
    from tempfile import SpooledTemporaryFile  # Slow to load, and only an import needs it.

    with SpooledTemporaryFile(_CHUNK_BYTES) as copy:
        with files.explained("make a temporary copy of", path):
            for chunk in _read_chunks(path):
                copy.write(chunk)
            copy.flush()
        encoding = _encoding(copy, str(path))
        copy.seek(0)
        with io.TextIOWrapper(copy, encoding) as text:
            yield text


def decode(data: bytes, name: str) -> str:
    return data.decode(_encoding(io.BytesIO(data), name))


def _read_chunks(path: Path) -> Iterator[bytes]:
    with files.explained("read", path), path.open("rb") as file:
        size, read = path.stat().st_size, 0
        while max(size, read) <= MAX_BYTES:
            if not (chunk := file.read(_CHUNK_BYTES)):
                return
            read += len(chunk)
            yield chunk
    raise SaysoError("too-large", f"{path} is over 256 MiB: split it")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(_CHUNK_BYTES), b"")


def _encoding(file: IO[bytes], name: str) -> str:
    """One in which all of the file can be read."""
    start = next(_chunks(file), b"")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SaysoError("bad-file", f"{name} is a workbook or an archive: save the sheet as CSV")
    encoding = next((each for mark, each in _MARKS if start.startswith(mark)), None)
    if encoding is None and b"\0" in start[:2]:
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le"
    decoder, line = codecs.getincrementaldecoder(encoding or "utf-8")(), 1
    try:
        for chunk in _chunks(file):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        if encoding is None and _looks_western(file):
            note(f"{name}, line {line}: the text is not UTF-8, so it was read as Windows-1252")
            return "cp1252"
        raise SaysoError(
            "bad-file", f"{name}, line {line}: the text is not UTF-8 or UTF-16; save it as UTF-8"
        ) from None
    return encoding or "utf-8-sig"


def _looks_western(file: IO[bytes]) -> bool:
    """Excel's plain CSV has a lone accent here and there.

    Other scripts come in runs of high bytes, and damaged UTF-8 still has sound characters in it.
    """
    unlike = rb"[\x81\x8d\x8f\x90\x9d\x00]|[\x80-\xff]{3}|[\xc2-\xc5][\x80-\xbf]"
    return not any(
        re.search(unlike, before[-2:] + chunk)
        for before, chunk in pairwise(chain([b""], _chunks(file)))
    )


def note(text: str) -> None:
    """Says what was assumed about a file. With no logging set up, it goes to standard error."""
    import logging  # Slow to load, and seldom needed.

    logging.getLogger("sayso").warning("note: %s", text if text.isprintable() else ascii(text))
