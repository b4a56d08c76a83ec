"""What a run found, and how a list of expected failures bears on it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from .harness.case import Case
from .harness.checks import Failure, Unusable
from .harness.context import Line
from .harness.display import printable
from .spec import requirements


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    EXPECTED_FAILURE = "expected-failure"


@dataclass(frozen=True)
class Result:
    """All its text is printable, whatever the node sent."""

    case: Case
    status: Status
    # What went wrong, or why the case was skipped.
    message: str = ""
    expected: str = ""
    actual: str = ""
    failed_requirements: tuple[str, ...] = ()
    # False if the script never ran, because of a fault that is not this case's.
    tried: bool = True
    timed_out: bool = False
    seconds: float = 0
    transcript: list[Line] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    # Those two hold only the ends. These are kept for the HTML report, if one is asked for.
    whole_transcript: list[Line] = field(default_factory=list)
    whole_log: list[str] = field(default_factory=list)

    @classmethod
    def of_failure(cls, case: Case, failure: Failure) -> "Result":
        blamed = case.requirements if failure.requirements is None else failure.requirements
        texts = map(printable, (failure.what, failure.expected, failure.actual))
        return cls(case, Status.FAILED, next(texts), next(texts), next(texts), blamed)

    def judged(self, expected_failures: frozenset[str]) -> "Result":
        """Strictly: a listed case that passes is a failure, so the list cannot go stale."""
        if not self.tried:
            return self
        is_listed = self.case.name in expected_failures
        # What is known to fail needs no second entry for its run with kills.
        if self.status is Status.FAILED and (is_listed or self.case.repeats in expected_failures):
            return replace(self, status=Status.EXPECTED_FAILURE)
        if self.status is Status.PASSED and is_listed:
            message = "The case is listed as an expected failure; take it off the list"
            return replace(
                self, status=Status.FAILED, message=message, expected="a failure", actual="a pass"
            )
        return self


@dataclass
class Run:
    # The arguments that name the node, as they would be typed.
    target: str
    implementation: str = "the node"
    profiles: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    seconds: float = 0
    notice: str = ""

    def having(self, status: Status) -> list[Result]:
        return [result for result in self.results if result.status is status]

    @property
    def succeeded(self) -> bool:
        """A run in which nothing was tested is no success."""
        tested = self.having(Status.PASSED) or self.having(Status.EXPECTED_FAILURE)
        return bool(tested) and not self.having(Status.FAILED)

    @property
    def broken(self) -> list[str]:
        """The requirements that the failures point to, in the spec's order."""
        named = {it for result in self.having(Status.FAILED) for it in result.failed_requirements}
        return [it for it in requirements() if it in named]

    def rerun(self, case: Case) -> str:
        return f"sayso-conformance run {self.target} --case {case.name}"


def read_expected_failures(path: Path, known: set[str]) -> frozenset[str]:
    """One case's name to a line. `#` starts a comment."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise Unusable(f"The list of expected failures cannot be read: {error}.") from None
    names = frozenset(name for line in lines if (name := line.partition("#")[0].strip()))
    if unknown := sorted(names - known):
        raise Unusable(f"{path} lists {printable(', '.join(unknown))}, and there is no such case.")
    return names
