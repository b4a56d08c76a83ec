"""The ontology: what predicates and subjects mean on this node."""

import json
from datetime import timedelta

from sayso import times
from sayso.facets.base import operator_only
from sayso.facets.judging.revising import Edit, Revising
from sayso.policy_file.writing import predicate_row
from sayso.projection.merges import ELSEWHERE
from sayso.results.governing import (
    Correction,
    Merge,
    Ontology,
    PredicateMeaning,
    RefusedMerge,
    Revised,
    SubjectNote,
)
from sayso.rules.items import CLAIMED_CORRECTIONS, LocalPolicy
from sayso.rules.merges import Pair
from sayso_router.errors import SaysoError


class Defining(Revising):
    def ontology_show(self, subject: str | None = None) -> Ontology:
        """Show the ontology, with the merges in force and refused.

        Args:
            subject: Only what concerns this subject, under any of its names.
        """
        with self._projection.reading():
            local, namings = self._projection.config.local(), self._projection.merges.current()
        wanted = None if subject is None else set(namings.any_name(subject))

        def concerns(*subjects: str) -> bool:
            return wanted is None or not wanted.isdisjoint(subjects)

        usual = namings.get(ELSEWHERE)
        return Ontology(
            predicates=[
                PredicateMeaning(
                    predicate=name,
                    many=each.many,
                    schema=each.schema and json.loads(each.schema),
                    stale_after=each.stale_after and each.stale_after / 1000,
                    latest=each.latest,
                    note=each.note,
                )
                for name, each in sorted(local.predicates.items())
                if subject is None
            ],
            subjects=[
                SubjectNote(subject=name, note=note)
                for name, note in sorted(local.subject_notes.items())
                if concerns(name)
            ],
            same_as=[_correction(pair) for pair in local.same_as if concerns(*pair)],
            distinct_from=[_correction(pair) for pair in local.distinct_from if concerns(*pair)],
            claimed_corrections=local.claimed_corrections,
            merged=[
                Merge(area=area or None, subject=alias, other=name)
                for area, naming in sorted(namings.items())
                for alias, name in sorted(naming.names.items())
                if concerns(alias) and not (area and usual and usual.names.get(alias) == name)
            ],
            refused=[
                RefusedMerge(
                    area=area or None,
                    subject=each.merge[0],
                    other=each.merge[1],
                    because=_correction(each.because),
                )
                for area, naming in sorted(namings.items())
                for each in naming.refused
                if concerns(*each.merge, *each.because)
                if not (area and usual and each in usual.refused)
            ],
        )

    @operator_only
    def ontology_predicate(
        self,
        predicate: str,
        *,
        many: bool | None = None,
        schema: str | None = None,
        stale_after: timedelta | None = None,
        latest: bool | None = None,
        note: str | None = None,
        remove: bool = False,
        dry_run: bool = False,
    ) -> Revised:
        """Say what a predicate means here.

        What is not given stays as it was.

        Args:
            predicate: Its name.
            many: Whether it holds many values, whatever the claims say.
            schema: A JSON Schema. A value that does not meet it is rejected.
            stale_after: Older support is marked stale, and yields to any fresh support.
            latest: Count only each voice's latest claim.
            note: How to read it. It goes with whatever `recall` returns.
            remove: First forget all that was said of it.
            dry_run: Only show which beliefs would change.
        """
        span = None if stale_after is None else times.span(stale_after)
        options = {
            "many": many,
            "schema": schema,
            "stale_after": span,
            "latest": latest,
            "note": note,
        }
        given = {key: value for key, value in options.items() if value is not None}
        if not (given or remove):
            raise SaysoError("usage", "say something of it, such as --many, or give --remove")
        name = ("predicate", predicate)

        def edit(local: LocalPolicy) -> Edit:
            held = {} if remove else local.items("predicate").get(name, {})
            return {name: None, **self._checked(predicate={predicate: predicate_row(held | given)})}

        return self._revise(edit, dry_run)

    @operator_only
    def ontology_subject(
        self, subject: str, *, note: str | None = None, remove: bool = False
    ) -> Revised:
        """Add a note on how to read a subject.

        Args:
            subject: Its name.
            note: It goes with whatever `recall` returns about the subject.
            remove: Remove the note.
        """
        if remove == (note is not None):
            raise SaysoError("usage", "give either --note or --remove")
        checked = {} if remove else self._checked(subject={subject: {"note": note}})
        return self._revise(lambda _: {("subject", subject): None, **checked}, dry_run=False)

    @operator_only
    def ontology_same_as(
        self, subject: str, other: str, *, undo: bool = False, dry_run: bool = False
    ) -> Revised:
        """Merge a subject into another.

        The claims stay as they were made, so this can be undone.

        Args:
            subject: The name that becomes an alias.
            other: The name that both go by.
            undo: Part them again.
            dry_run: Only show which beliefs would change.
        """
        [name] = self._checked(same_as=[{"subject": subject, "other": other}])

        def edit(local: LocalPolicy) -> Edit:
            held = local.items("same_as")
            if undo:
                return _removing(local, ("same_as", subject, other), ("same_as", other, subject))
            order = max((each["order"] + 1 for each in held.values()), default=0)
            return {name: held.get(name, {"order": order})}

        def check() -> None:
            usual = self._projection.merges.current().get(ELSEWHERE)
            for each in usual.refused if usual and not undo else ():
                if each.merge == (subject, other):
                    raise SaysoError(
                        "distinct",
                        f"that would join {each.because[0]!r} and {each.because[1]!r}, which are"
                        " distinct: if they are not, use `sayso ontology distinct --undo`",
                    )

        return self._revise(edit, dry_run, check)

    @operator_only
    def ontology_distinct(
        self, subject: str, other: str, *, undo: bool = False, dry_run: bool = False
    ) -> Revised:
        """Keep two subjects apart, against any chain of merges.

        Args:
            subject: One subject.
            other: The other.
            undo: Allow them to be merged again.
            dry_run: Only show which beliefs would change.
        """
        items = self._checked(distinct_from=[{"subject": subject, "other": other}])
        return self._revise(lambda local: _removing(local, *items) if undo else items, dry_run)

    @operator_only
    def ontology_claims(
        self, *, on: bool = False, off: bool = False, dry_run: bool = False
    ) -> Revised:
        """Let trusted voices merge subjects and keep them apart.

        Believed claims with the predicates same_as and distinct_from then act as corrections in
        their own area. Their value is the other subject.

        Args:
            on: Let them.
            off: Count only the operator's own corrections, as a new node does.
            dry_run: Only show which beliefs would change.
        """
        if on == off:
            raise SaysoError("usage", "give either --on or --off")
        return self._revise(lambda _: {CLAIMED_CORRECTIONS: {} if on else None}, dry_run)


def _correction(pair: Pair) -> Correction:
    return Correction(subject=pair[0], other=pair[1])


def _removing(local: LocalPolicy, *names: tuple[str, ...]) -> Edit:
    if local.items("same_as", "distinct_from").keys().isdisjoint(names):
        raise SaysoError(
            "no-entry",
            "the ontology has no such entry: `sayso ontology show` lists them, and a correction"
            " that was claimed ends with `sayso decide ID reject`",
        )
    return dict.fromkeys(names)
