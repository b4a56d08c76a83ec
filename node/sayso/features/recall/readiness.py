"""Gets the model ready for a question, and says when recall by meaning falls short."""

from contextlib import suppress
from typing import TYPE_CHECKING

from sayso.core.context import Context
from sayso.embeddings import files
from sayso_router.errors import SaysoError, StoreError

if TYPE_CHECKING:
    from sayso.embeddings.model import Model

# With more beliefs than this awaiting vectors, a question does not stop for them: about a second.
_MOST_CAUGHT_UP = 200
_NOT_INDEXED = "some beliefs are found by words alone, until `sayso model install` indexes them"
_TOLD = "told of the model"

# Why there is no model, or a remark on the one that there is.
ModelProblem = SaysoError | str | None


def ready_model(context: Context) -> tuple["Model | None", ModelProblem]:
    """The model, with the vectors brought up to date, and any problem to tell the caller."""
    try:
        model = files.load()
    except SaysoError as error:
        return None, error
    is_current = context.meaning.catch_up_if_quick(model, most=_MOST_CAUGHT_UP)
    return model, None if is_current else _NOT_INDEXED


def notice_of(context: Context, problem: ModelProblem) -> str | None:
    """Call it when the answer is ready. Having no model is a choice, so it is told only once."""
    if not isinstance(problem, SaysoError):
        return problem
    if problem.code not in files.ABSENT:
        return problem.text
    if context.router.settings.get(_TOLD) != problem.code:
        with suppress(StoreError), context.router.db.writing(durable=False, wait=False):
            context.router.settings.set(_TOLD, problem.code)
            return problem.text
    return None
