"""Describes the ontology, with the merges that follow from it."""

import json

from sayso.core.context import Context
from sayso.features.policy import results
from sayso.projection.merges import OTHER_AREAS
from sayso.rules.merges import Pair


def describe_ontology(context: Context, subject: str | None) -> results.Ontology:
    with context.projection.reading():
        local, merged = context.projection.config.local(), context.projection.merges.current()
    wanted = None if subject is None else set(merged.all_names(subject))

    def concerns(*subjects: str) -> bool:
        return wanted is None or not wanted.isdisjoint(subjects)

    # The merges that apply in every area are listed once, and not again for each area.
    common = merged.get(OTHER_AREAS)
    return results.Ontology(
        predicates=[
            results.PredicateMeaning(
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
            results.SubjectNote(subject=name, note=note)
            for name, note in sorted(local.subject_notes.items())
            if concerns(name)
        ],
        same_as=[_correction(pair) for pair in local.same_as if concerns(*pair)],
        distinct_from=[_correction(pair) for pair in local.distinct_from if concerns(*pair)],
        claimed_corrections=local.claimed_corrections,
        merged=[
            results.Merge(area=area or None, subject=alias, other=name)
            for area, in_area in sorted(merged.items())
            for alias, name in sorted(in_area.names.items())
            if concerns(alias) and not (area and common and common.names.get(alias) == name)
        ],
        refused=[
            results.RefusedMerge(
                area=area or None,
                subject=each.merge[0],
                other=each.merge[1],
                because=_correction(each.because),
            )
            for area, in_area in sorted(merged.items())
            for each in in_area.refused
            if concerns(*each.merge, *each.because)
            if not (area and common and each in common.refused)
        ],
    )


def _correction(pair: Pair) -> results.Correction:
    return results.Correction(subject=pair[0], other=pair[1])
