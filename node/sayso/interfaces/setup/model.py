"""Fetches the embedding model for a setup, and removes it again with the last setup."""

import json
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from sayso.core.context import Context
from sayso.embeddings import files
from sayso.features.recall import model
from sayso.interfaces.setup import disk
from sayso.interfaces.setup.report import Report
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress

# The client retries for minutes where the network drops packets, and a trickle never times out.
STALLED_SECONDS, _MOST_SECONDS = 20.0, 300.0
_REMEDY = (
    "Recall works by words alone until `sayso model install` succeeds."
    " Its `--from DIR` takes a copy, and HF_ENDPOINT names a mirror."
)


class _Fetched(NamedTuple):
    """Kept in the model's folder if setup fetched it, since the model is for all of a user's nodes.

    `setups` are the agents' folders of those that are known to stand.
    """

    setups: Sequence[str]
    made_folders: int

    @staticmethod
    def path() -> Path:
        return files.folder() / "fetched-by-setup.json"

    @classmethod
    def read(cls) -> "_Fetched | None":
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(cls.path().read_bytes()))
        return None

    def write(self, setups: Sequence[str]) -> None:
        if (kept := self._replace(setups=sorted({*setups}))) != self:
            disk.write(self.path(), json.dumps(kept._asdict()))


def join(
    context: Context | None, folder: str, report: Report, progress: Progress, *, wanted: bool
) -> None:
    """Nothing that goes wrong here fails the setup."""
    try:
        if fetched := None if report.is_dry else _Fetched.read():
            fetched.write([*fetched.setups, folder])
        if wanted and not (context and context.is_hub):
            _install(context, folder, report, progress)
    except (SaysoError, OSError) as error:
        if isinstance(error, SaysoError) and error.code == "no-extra":
            report.model = "no-extra"
            report.remarks.append(f"Recall is by words: {error.text}.")
        else:
            cause = error.text if isinstance(error, SaysoError) else str(error)
            cause = cause.partition(": try again")[0]
            report.model = "failed"
            report.warnings.append(f"The model is not ready: {cause}. {_REMEDY}")


def leave(folder: str, others: Sequence[str], report: Report) -> None:
    """`others` are more setups that stand, which may be older than the download."""
    if not ((fetched := _Fetched.read()) and folder in fetched.setups):
        return
    if standing := [each for each in (*fetched.setups, *others) if each != folder]:
        report.model = "kept"
        report.did("keep", "Kept", f"the model, as the setup in {standing[0]} uses it.")
        if not report.is_dry:
            fetched.write(standing)
        return
    if not report.is_dry:
        files.remove()
        disk.remove_empty(files.folder().absolute(), fetched.made_folders)
    report.model = "removed"
    report.did("remove", "Removed", "the model, which setup had fetched.")


def _install(context: Context | None, folder: str, report: Report, progress: Progress) -> None:
    if files.is_installed():
        if context and not report.is_dry:
            context.meaning.catch_up(progress)
        return
    if not report.is_dry:
        place = files.folder().absolute()
        missing, was_there = disk.count_missing(place), any(place.glob("[!.]*.*"))
        try:
            _fetch_in_time(progress)
        finally:
            for scratch in place.glob("tmp*") if missing else ():
                shutil.rmtree(scratch, ignore_errors=True)
            disk.remove_empty(place, missing)
        if not was_there:  # A damaged model that the user installed is still theirs.
            _Fetched([], missing).write([folder])
        model.install(context, None, progress)
    report.model = "fetched"
    report.did("fetch", "Fetched", f"the model for recall by meaning into {files.folder()}.")


def _fetch_in_time(progress: Progress) -> None:
    """A download cannot be interrupted, so it runs in a thread that can be abandoned."""
    news: SimpleQueue[tuple[int, int | None] | Exception | None] = SimpleQueue()
    is_abandoned = threading.Event()

    def report(done: int, total: int | None) -> None:
        if is_abandoned.is_set():
            raise TimeoutError
        news.put((done, total))

    def fetch() -> None:
        try:
            files.install(None, report)
            news.put(None)
        except Exception as error:
            news.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    give_up = time.monotonic() + _MOST_SECONDS
    try:
        while (latest := news.get(timeout=STALLED_SECONDS)) is not None:
            if isinstance(latest, Exception):
                raise latest
            if time.monotonic() > give_up:
                raise SaysoError("download-failed", "its download is too slow")
            progress(*latest)
    except Empty:
        cause = f"its download got nothing for {STALLED_SECONDS:.0f} seconds"
        raise SaysoError("download-failed", cause) from None
    finally:
        is_abandoned.set()
