"""Installs and removes the embedding model, for a node or ahead of any."""

from pathlib import Path

from sayso.core.arguments import StrPath
from sayso.core.context import Context
from sayso.embeddings import files
from sayso.features.recall.results import ModelState
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress


def install(context: Context | None, source: StrPath | None, progress: Progress) -> ModelState:
    if context and context.is_hub:
        raise SaysoError("hub", "a hub keeps no beliefs, and so needs no model")
    files.install(None if source is None else Path(source), progress)
    files.load()  # Raises if the libraries cannot run it.
    if context:
        context.meaning.catch_up(progress)
    return _state(context, installed=True)


def remove(context: Context | None) -> ModelState:
    files.remove()
    if context and not context.is_hub:
        with context.projection.writing():
            context.projection.vectors.remove_all()
    return _state(context, installed=False)


def _state(context: Context | None, *, installed: bool) -> ModelState:
    indexed = context.projection.vectors.count() if context and not context.is_hub else None
    return ModelState(
        model=files.NAME, folder=str(files.folder()), installed=installed, indexed=indexed
    )
