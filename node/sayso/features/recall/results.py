"""What the methods for notes and recall return."""

from sayso.core.result_base import Result
from sayso.core.results import Belief


class Recalled(Belief):
    """`age` is in seconds. `notes` are the ontology's, on its subject and its predicate.

    `via` is the subject whose belief led here, if no word of the question did. If `clipped`,
    a value was cut to fit the budget, and is then the start of its text.
    """

    age: int
    disputed: bool
    notes: list[str]
    via: str | None
    clipped: bool


class Recall(Result):
    """`text` has the same beliefs, quoted for a prompt. `omitted` counts those that did not fit."""

    beliefs: list[Recalled]
    text: str
    omitted: int
    pending: int
