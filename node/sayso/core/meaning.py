"""A node's use of the embedding model: keeping the vectors up, and finding the nearest."""

import math
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from sayso.common.passages import passages
from sayso.projection.follower import Projection
from sayso.projection.search_terms import text_of
from sayso.projection.vectors import Vector
from sayso.rules.fold import Key
from sayso.rules.ontology import DEFAULT_SUBJECT, NOTE
from sayso_router.errors import SaysoError, StoreError
from sayso_router.progress import Progress, quiet
from sayso_router.router import Router
from sayso_router.store.sqlite import file_of

if TYPE_CHECKING:
    from sayso.embeddings.matrix import Matrix
    from sayso.embeddings.model import Model

# One vector blurs a longer text. What lies past the last passage is found by its words alone.
_PASSAGE_CHARACTERS, _MOST_PASSAGES = 600, 32
# So many beliefs are embedded between two commits.
_STEP = 64
# So many beliefs take under ten seconds to embed, which a writer can wait for.
_BRIEF_BACKLOG = 2000
_END_OF_LATIN = "\u0250"


class Meaning:
    def __init__(self, router: Router, projection: Projection) -> None:
        self._db = router.db
        self._projection = projection
        self._matrix: Matrix | None = None
        self._settings = router.settings
        self._source: object = None

    def model(self) -> "Model | None":
        """None if it cannot be had, for the reason that `embeddings.files.load` raises."""
        from sayso.embeddings import files

        with suppress(SaysoError):
            return files.load()
        return None

    def matrix(self) -> "Matrix":
        """Only for a caller who has the model."""
        from sayso.embeddings.matrix import Matrix

        source = file_of(self._db).snapshot_number, self._settings.get("mended")
        if source != self._source:  # Vectors may have other ids now.
            self._matrix, self._source = None, source
        self._matrix = self._matrix or Matrix(self._projection.vectors)
        return self._matrix

    def catch_up(self, progress: Progress = quiet, *, seconds: float | None = None) -> None:
        """Gives each belief its vectors, if there is a model. Call it outside any transaction."""
        with self._projection.reading():
            is_behind = self._projection.vectors.is_behind()
        if not is_behind or (model := self.model()) is None:
            return
        stop_at = time.monotonic() + (seconds or math.inf)
        lacking = self._projection.vectors.lacking(_BRIEF_BACKLOG if seconds else None)
        self._embed_in_steps(model, lacking, progress, stop_at=stop_at)

    def catch_up_if_quick(
        self, model: "Model", progress: Progress = quiet, *, most: int = _BRIEF_BACKLOG
    ) -> bool:
        """For a caller with other work to do. Returns False if more than `most` lack a vector.

        It does not wait for another writer, and a store that cannot be written is no error.
        """
        with self._projection.reading():
            if not self._projection.vectors.is_behind():
                return True
            lacking = self._projection.vectors.lacking(most + 1)
        if len(lacking) > most:
            return False
        with suppress(StoreError):
            self._embed_in_steps(model, lacking, progress, wait=False)
        return True

    def _embed_in_steps(
        self,
        model: "Model",
        refs: list[int],
        progress: Progress,
        *,
        wait: bool = True,
        stop_at: float = math.inf,
    ) -> None:
        """With no refs it still takes one step, which records that no vector is missing."""
        for start in range(0, len(refs) or 1, _STEP):
            self._embed(model, refs[start : start + _STEP], wait)
            progress(min(start + _STEP, len(refs)), len(refs))
            if time.monotonic() > stop_at:
                break

    def _embed(self, model: "Model", refs: list[int], wait: bool) -> None:
        """The model runs outside the write lock."""
        wanted = [
            (folded.newest.pos, number, key, text)
            for _, key, folded, _ in self._projection.beliefs.by_ref(refs).values()
            for number, text in enumerate(embedded_texts(key, text_of(folded.newest.value)))
        ]
        computed = model.embed_all([text for *_, text in wanted])
        # A caller who does not wait wants the vectors only for its own search.
        with self._db.writing(durable=False, wait=wait, for_reading=not wait):
            self._projection.vectors.add(
                Vector(pos, number, key.area, key.predicate == NOTE, numbers)
                for (pos, number, key, _), numbers in zip(wanted, computed, strict=True)
            )


def is_readable(text: str) -> bool:
    """Whether most of its letters are Latin. To the model, texts in other scripts are all alike."""
    letters = [each for each in text[:_PASSAGE_CHARACTERS] if each.isalpha()]
    return 2 * sum(each < _END_OF_LATIN for each in letters) > len(letters)


def embedded_texts(key: Key, text: str) -> list[str]:
    """What the model is given for a belief, one text for each passage.

    After a change here, rename the table `vectors`, so that no home keeps the old ones.
    """
    if key.predicate != NOTE:
        heading = f"{key.subject} {key.predicate.replace('_', ' ')}: "
    else:
        heading = "" if key.subject == DEFAULT_SUBJECT else f"{key.subject}: "
    return [heading + text[each] for each in embedded_passages(text)]


def embedded_passages(text: str) -> list[slice]:
    return passages(text, _PASSAGE_CHARACTERS)[:_MOST_PASSAGES]
