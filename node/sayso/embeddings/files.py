"""The model's files in the user's cache folder: fetching them, checking them and loading them."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sayso.common.quoting import printable
from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress

if TYPE_CHECKING:
    from sayso.embeddings.model import Model

NAME = "all-MiniLM-L6-v2"
ABSENT = ("no-extra", "no-model")  # The codes of the errors that are no fault.

_REPOSITORY = f"Xenova/{NAME}"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers")
_LOADING = threading.Lock()


class _Pinned(NamedTuple):
    """`path` is the file's place in the model's repository."""

    path: str
    size: int
    checksum: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def read(self, file: Path) -> bytes | None:
        """None if the file is not this one."""
        with files.explained("read", file), file.open("rb") as opened:
            data = opened.read(self.size + 1)
        return data if sha256(data).hexdigest() == self.checksum else None


_TOKENIZER = _Pinned(
    "tokenizer.json", 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)
_WEIGHTS = _Pinned(
    "onnx/model_quantized.onnx",
    22_972_370,
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
_FILES = (_TOKENIZER, _WEIGHTS)


def folder() -> Path:
    import platformdirs

    cache = os.environ.get("SAYSO_CACHE") or platformdirs.user_cache_dir("sayso", appauthor=False)
    return Path(cache, "models", NAME)


def load() -> "Model":
    """Raises an error that says how to get the model, or which of its files is damaged."""
    place = folder()
    with _LOADING:
        loaded = _load(place, tuple(_stamp(place / each.name) for each in _FILES))
    if isinstance(loaded, SaysoError):
        raise SaysoError(loaded.code, loaded.text)
    return loaded


def install(source: Path | None, progress: Progress) -> None:
    """Fetches the files that are missing or damaged, from Hugging Face or from a folder."""
    _require_extra()
    place, done, total = folder(), 0, sum(each.size for each in _FILES)
    with files.explained("create", place):
        place.mkdir(parents=True, exist_ok=True)
    # Nothing is installed until every file is sound, since half a model would count as damage.
    fetched: dict[Path, bytes] = {}
    for pinned in _FILES:
        if not _is_sound(pinned, target := place / pinned.name):
            report = partial(lambda before, count: progress(before + count, total), done)
            fetched[target] = _fetch(pinned, source, place, report)
        progress(done := done + pinned.size, total)
    for target, data in fetched.items():
        with files.replacing(target) as draft:
            draft.write_bytes(data)
            draft.chmod(0o644)  # It is no secret, and a service may run as another user.


def is_installed() -> bool:
    """Whether every file is there and sound. It raises if the extra is not installed."""
    _require_extra()
    return all(_is_sound(each, folder() / each.name) for each in _FILES)


def remove() -> bool:
    """Returns whether there was anything to remove."""
    if not (place := folder()).exists():
        return False
    with files.explained("remove", place):
        shutil.rmtree(place)
    return True


def _is_sound(pinned: _Pinned, file: Path) -> bool:
    return file.is_file() and bool(pinned.read(file))


def _find(pinned: _Pinned, source: Path) -> Path:
    """Takes a copy of the model's repository, or of another machine's cache folder."""
    for each in (source / pinned.path, source / pinned.name):
        if each.is_file():
            return each
    raise SaysoError("bad-model", f"{source} has no {pinned.path}: copy it from {_REPOSITORY}")


def _fetch(
    pinned: _Pinned, source: Path | None, place: Path, report: Callable[[int], None]
) -> bytes:
    if source is None:
        from sayso.embeddings.download import download

        with tempfile.TemporaryDirectory(dir=place) as scratch:
            file = download(_REPOSITORY, _REVISION, pinned.path, Path(scratch), report)
            data, described = pinned.read(file), f"the download of {pinned.path}"
    else:
        file = _find(pinned, source)
        data, described = pinned.read(file), str(file)
    if data is None:
        cause = f"{described} has the wrong checksum, so nothing was installed"
        raise SaysoError("bad-model", f"{cause}: Sayso needs that of {_REPOSITORY} at {_REVISION}")
    return data


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns


@lru_cache(maxsize=1)
def _load(place: Path, stamps: tuple[tuple[int, int] | None, ...]) -> "Model | SaysoError":
    """The stamps are part of the cache's key, so a running server notices when the files change."""
    try:
        _require_extra()
        if not any(stamps):
            raise SaysoError("no-model", "to recall by meaning too, run `sayso model install`")
        tokenizer, weights = (_checked(each, place / each.name) for each in _FILES)
        from sayso.embeddings.model import Model

        return Model(tokenizer, weights)
    except SaysoError as error:
        return error
    except ImportError as error:
        cause = f"the model's libraries do not load ({printable(str(error))[:200]})"
        return SaysoError("bad-model", f"{cause}: install `sayso[embeddings]` again")


def _checked(pinned: _Pinned, file: Path) -> bytes:
    if data := file.is_file() and pinned.read(file):
        return data
    state = "damaged" if file.exists() else "missing"
    raise SaysoError("bad-model", f"the model's file {file} is {state}: run `sayso model install`")


def _require_extra() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise SaysoError(
            "no-extra",
            "to recall by meaning too, install Sayso with its extra, as `sayso[embeddings]`,"
            " and run `sayso model install`",
        )
