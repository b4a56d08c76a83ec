"""What the commands for trust and the policy print."""

from collections.abc import Sequence

from sayso.common.quoting import plural, quoted
from sayso.core.page import BAD, FAINT, GOOD, WARN, Page, Span
from sayso.core.text import show_effect
from sayso.features.policy.results import (
    Learned,
    Merge,
    Ontology,
    PolicyText,
    PredicateMeaning,
    Revised,
    TrustList,
    VoiceRecord,
)

_ENTRIES_SHOWN = 12
_VOICES_SHOWN = 8


def show_voices(page: Page, result: TrustList) -> None:
    page.table(
        ("who", "area", "weight", "voice"),
        (
            [
                *(each.who, each.area),
                ("blocked" + ", but for earlier claims" * each.keep_existing, BAD)
                if each.blocked
                else (str(each.weight), GOOD),
                "one for each actor" if each.each_actor else each.voice or "",
            ]
            for each in result.entries
        ),
    )
    if not result.entries:
        page.line("No entry is left for that node: it is a stranger.")
    elif len({each.blocked for each in result.entries}) > 1:
        page.hint("Where entries overlap, a block wins. `sayso untrust` lifts one.")
    show_effect(page, result)


def show_ontology_show(page: Page, result: Ontology) -> None:
    page.table(
        ("predicate", "means"), ([each.predicate, _meaning(each)] for each in result.predicates)
    )
    page.table(("subject", "note"), ([each.subject, quoted(each.note)] for each in result.subjects))
    for merge in result.merged:
        page.line(quoted(merge.subject), (" is ", GOOD), quoted(merge.other), _where(merge))
    for pair in result.distinct_from:
        page.line(quoted(pair.subject), (" is distinct from ", GOOD), quoted(pair.other))
    for each in result.refused:
        page.line(
            *(
                quoted(each.subject),
                (" is not merged into ", WARN),
                quoted(each.other),
                _where(each),
            ),
            f", as {quoted(each.because.subject)} is distinct from {quoted(each.because.other)}",
        )
    if result.claimed_corrections:
        page.hint("Believed same_as and distinct_from claims act as corrections.")
    elif not (result.predicates or result.subjects or result.same_as or result.distinct_from):
        page.line("The ontology says nothing here. Start with `sayso ontology predicate --help`.")


def _where(merge: Merge) -> Span:
    return (f" in {merge.area}" if merge.area else "", FAINT)


def _meaning(each: PredicateMeaning) -> str:
    facts = {
        "many values" if each.many else "one value": each.many is not None,
        "each voice's latest": each.latest,
        f"stale after {each.stale_after or 0:,g}s": each.stale_after,
        f"schema {quoted(each.schema, 80)}": each.schema is not None,
        f"note {quoted(each.note)}": each.note,
    }
    return "; ".join(fact for fact, holds in facts.items() if holds)


def show_revised(page: Page, result: Revised) -> None:
    for verbs, entries in (
        (("Set", "Would set"), result.set),
        (("Removed", "Would remove"), result.removed),
    ):
        for each in entries[:_ENTRIES_SHOWN]:
            page.line((verbs[result.dry_run], GOOD if entries is result.set else WARN), f" {each}")
        if len(entries) > _ENTRIES_SHOWN:
            page.hint(f"and {len(entries) - _ENTRIES_SHOWN:,} more")
    if not (result.set or result.removed):
        page.line("The policy says that already.")
    show_effect(page, result)


def show_policy_export(page: Page, result: PolicyText) -> None:
    if result.text is None:
        page.line(("Wrote", GOOD), f" {result.file}")
    else:
        print(result.text, end="")


def show_policy_learn(page: Page, result: Learned) -> None:
    voices = sorted(result.voices, key=lambda each: -each.accuracy)
    if voices:
        page.line(
            f"Compared {plural(len(voices), 'voice')} on {plural(result.keys, 'key')}."
            " Accuracy is estimated from how they agree, with no known answers."
        )
        page.table(("voice", "area", "accuracy", "answers", "commonest mistake"), _ends(voices))
    elif result.undone:
        page.line(f"The voices {'would go' if result.dry_run else 'go'} by their plain weights.")
    else:
        page.line("Nothing is learned: that takes two trusted voices that speak of the same thing.")
    show_effect(page, result)
    if voices and not result.dry_run:
        page.hint("`sayso policy learn --undo` goes back to the plain weights.")


def _ends(voices: Sequence[VoiceRecord]) -> list[list[Span]]:
    rows = list(map(_record, voices))
    hidden = len(rows) - 2 * _VOICES_SHOWN
    if hidden <= 1:
        return rows
    gap: list[Span] = [(f"({hidden:,} more in --json)", FAINT), "", "", "", ""]
    return [*rows[:_VOICES_SHOWN], gap, *rows[-_VOICES_SHOWN:]]


def _record(each: VoiceRecord) -> list[Span]:
    slip = each.commonest_mistake
    habit = slip and (
        f"{slip.predicate}: {quoted(slip.said, 24)} for {quoted(slip.truth, 24)}, {slip.percent}%"
    )
    return [each.voice, (each.area, FAINT), f"{each.accuracy}%", f"{each.compared:,}", habit or ""]
