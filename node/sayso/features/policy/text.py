"""What the commands for trust and the policy print."""

from collections.abc import Sequence

from sayso.common.quoting import plural, quoted
from sayso.core.page import BAD, FAINT, GOOD, WARN, Page, Span
from sayso.core.text import show_effect
from sayso.features.policy import results

_ENTRIES_SHOWN = 12
_VOICES_SHOWN = 8


def show_voices(page: Page, result: results.TrustList) -> None:
    def row(each: results.TrustEntry) -> list[Span]:
        blocked = "blocked" + ", but for earlier claims" * each.keep_existing
        weight = (blocked, BAD) if each.blocked else (str(each.weight), GOOD)
        voice = "one for each actor" if each.each_actor else each.voice or ""
        return [each.who, each.area, weight, voice]

    page.table(("who", "area", "weight", "voice"), map(row, result.entries))
    if not result.entries:
        outside = " outside its groups" if result.groups else ""
        page.line(f"No entry is left for that node: it is a stranger{outside}.")
    elif len({each.blocked for each in result.entries}) > 1:
        page.hint("Where entries overlap, a block wins. `sayso untrust` lifts one.")
    for each in result.groups:
        page.hint(f"In the group {each}, a member with no entry is a voice, unless you block it.")
    show_effect(page, result)


def show_ontology_show(page: Page, result: results.Ontology) -> None:
    page.table(("predicate", "means"), ([p.predicate, _meaning(p)] for p in result.predicates))
    page.table(("subject", "note"), ([each.subject, quoted(each.note)] for each in result.subjects))
    for merge in result.merged:
        page.line(quoted(merge.subject), (" is ", GOOD), quoted(merge.other), _where(merge))
    for pair in result.distinct_from:
        page.line(quoted(pair.subject), (" is distinct from ", GOOD), quoted(pair.other))
    for each in result.refused:
        subject, other, pair = quoted(each.subject), quoted(each.other), each.because
        because = f", as {quoted(pair.subject)} is distinct from {quoted(pair.other)}"
        page.line(subject, (" is not merged into ", WARN), other, _where(each), because)
    if result.claimed_corrections:
        page.hint("Believed same_as and distinct_from claims act as corrections.")
    elif not (result.predicates or result.subjects or result.same_as or result.distinct_from):
        page.line("The ontology says nothing here. Start with `sayso ontology predicate --help`.")


def _where(merge: results.Merge) -> Span:
    return (f" in {merge.area}" if merge.area else "", FAINT)


def _meaning(each: results.PredicateMeaning) -> str:
    facts = {
        "many values" if each.many else "one value": each.many is not None,
        "each voice's latest": each.latest,
        f"stale after {each.stale_after or 0:,g}s": each.stale_after,
        f"schema {quoted(each.schema, 80)}": each.schema is not None,
        f"note {quoted(each.note)}": each.note,
    }
    return "; ".join(fact for fact, holds in facts.items() if holds)


def show_revised(page: Page, result: results.Revised) -> None:
    set_verb, remove_verb = ("Would set", "Would remove") if result.dry_run else ("Set", "Removed")
    for verb, entries in (((set_verb, GOOD), result.set), ((remove_verb, WARN), result.removed)):
        for each in entries[:_ENTRIES_SHOWN]:
            page.line(verb, f" {each}")
        if len(entries) > _ENTRIES_SHOWN:
            page.hint(f"and {len(entries) - _ENTRIES_SHOWN:,} more")
    if not (result.set or result.removed):
        page.line("The policy says that already.")
    show_effect(page, result)


def show_policy_export(page: Page, result: results.PolicyText) -> None:
    if result.text is None:
        page.line(("Wrote", GOOD), f" {result.file}")
    else:
        print(result.text, end="")


def show_policy_learn(page: Page, result: results.Learned) -> None:
    voices = sorted(result.voices, key=lambda each: -each.accuracy)
    if voices:
        page.line(
            f"Compared {plural(len(voices), 'voice')} on {plural(result.keys, 'key')}."
            " Accuracy is estimated from how they agree, with no known answers."
        )
        headings = ("voice", "area", "accuracy", "answers", "commonest mistake")
        page.table(headings, _best_and_worst(voices))
    elif result.undone:
        page.line(f"The voices {'would go' if result.dry_run else 'go'} by their plain weights.")
    else:
        page.line("Nothing is learned: that takes two trusted voices that speak of the same thing.")
    show_effect(page, result)
    if voices and not result.dry_run:
        page.hint("`sayso policy learn --undo` goes back to the plain weights.")


def _best_and_worst(voices: Sequence[results.VoiceRecord]) -> list[list[Span]]:
    rows = list(map(_voice_row, voices))
    hidden = len(rows) - 2 * _VOICES_SHOWN
    if hidden <= 1:
        return rows
    gap: list[Span] = [(f"({hidden:,} more in --json)", FAINT), "", "", "", ""]
    return [*rows[:_VOICES_SHOWN], gap, *rows[-_VOICES_SHOWN:]]


def _voice_row(each: results.VoiceRecord) -> list[Span]:
    mistake = ""
    if m := each.commonest_mistake:
        mistake = f"{m.predicate}: {quoted(m.said, 24)} for {quoted(m.truth, 24)}, {m.percent}%"
    return [each.voice, (each.area, FAINT), f"{each.accuracy}%", f"{each.compared:,}", mistake]
