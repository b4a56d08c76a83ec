"""What the methods for notes and recall return."""

from dataclasses import field
from datetime import datetime
from typing import Literal

from sayso.core.result_base import Result
from sayso.core.results import Belief


class Recalled(Belief):
    """`date` is when a note starts to hold, or when anything else was claimed.

    `age` is in seconds since then. `notes` are the ontology's, on its subject and its predicate.
    `via` is the subject whose belief led here, if the question did not. If `clipped`, a value was
    cut to fit the budget, and is then a part of its text. `changed` are the paths among `cites`
    whose cited text has changed or gone in the working tree. `project` names the project that its
    area is, if this node knows it, and `elsewhere` says that this is not the caller's.
    """

    age: int
    date: datetime
    disputed: bool
    notes: list[str]
    via: str | None
    clipped: bool
    cites: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    project: str | None = None
    elsewhere: bool = False


class Recall(Result):
    """`beliefs` has the best first, but this project's before others. `text` quotes the same.

    `omitted` counts those that did not fit. `notice` says why recall by meaning fell short.
    """

    beliefs: list[Recalled]
    text: str
    omitted: int
    pending: int
    notice: str | None = None


class SimilarPair(Result):
    """`likeness` is a percentage.

    `opinion` is `reject` if a reasoner found that the two repeat or contradict each other.
    """

    older: Belief
    newer: Belief
    likeness: int
    opinion: Literal["reject"] | None


class Similar(Result):
    """The `compared` newest of all the `notes` were set against the rest, giving `total` pairs.

    `notice` is as for `Recall`.
    """

    pairs: list[SimilarPair]
    total: int
    compared: int
    notes: int
    notice: str | None


class ChangedNote(Belief):
    """The cited paths that have `changed` or are `gone` in the folder named `repository`."""

    repository: str
    changed: list[str]
    gone: list[str]


class ChangedCitations(Result):
    """`unchecked` counts notes on code that is not on this machine, and those past 2,000."""

    notes: list[ChangedNote]
    total: int
    unchecked: int


class ModelState(Result):
    """`indexed` counts this node's beliefs that have vectors, and is None if there is no node."""

    model: str
    folder: str
    installed: bool
    indexed: int | None
