"""Finds the rows that an erasure takes. It only reads, so it needs no lock."""

from collections.abc import Iterator, Sequence
from typing import Any

from sayso.common.credentials import texts_within
from sayso.core.claim_writer import is_pair
from sayso.core.context import Context
from sayso.features.erasure.redact_config import verdicts_naming
from sayso.projection.config import CONFIG_AREA, DECISIONS_AREA
from sayso.projection.contents import may_cite, may_contain, open_entry
from sayso.projection.verdicts import VERDICTS_AREA
from sayso.rules.claims import CLAIM_KINDS, Claim, Observation, Proposal
from sayso.rules.fold import Key
from sayso_router.store.journal import Entry
from sayso_router.wire.emission import UNERASABLE_KINDS
from sayso_router.wire.names import GROUPS_AREA

# Rows that have to be erased in one transaction, such as the two halves of a claim.
Together = list[Entry]


def is_erasable(entry: Entry) -> bool:
    configures = (
        entry.area in (CONFIG_AREA, VERDICTS_AREA, GROUPS_AREA) and entry.kind not in CLAIM_KINDS
    )
    is_undo = (entry.kind, entry.area) == ("adjudication", DECISIONS_AREA) and entry.withdraws
    return entry.kind not in UNERASABLE_KINDS and not (configures or is_undo)


def holding(context: Context, text: str) -> list[Together]:
    journal = context.router.journal
    candidates = journal.entries_at(may_contain(journal, text), with_erased=True)
    ids = {each.id for each in candidates if _mentions(open_entry(each).content, text)}
    ids.update(context.router.mailboxes.containing(text))
    found = [each for each in journal.entries_for(ids) if is_erasable(each)]
    return with_other_halves(context, [*found, *verdicts_naming(text, candidates)])


def with_other_halves(context: Context, entries: Sequence[Entry]) -> list[Together]:
    """The entries, each with the other half of its claim if it is one. The oldest come first."""
    claims = [r.claim for r in context.projection.index.records(entries) if r.claim]
    given = {each.id for each in entries}
    related = _related_on_hub(context, claims) if context.is_hub else _related(context, claims)
    known = {each.id: each for each in (*claims, *related)}
    observation_of = {
        each.id: seen.id
        for each in known.values()
        if isinstance(each, Proposal) and each.evidence and (seen := known.get(each.evidence[0]))
        if is_pair(each, seen) and (each.author, each.area) == (seen.author, seen.area)
        if each.id in given or seen.id in given
    }
    groups: dict[bytes, Together] = {}
    for entry in sorted(
        context.router.journal.entries_for({*given, *observation_of, *observation_of.values()})
    ):
        groups.setdefault(observation_of.get(entry.id, entry.id), []).append(entry)
    return list(groups.values())


def _related(context: Context, claims: Sequence[Claim]) -> Iterator[Claim]:
    """The same authors' claims of the same values. Each such set is read once, however big."""
    index = context.projection.index
    for key, author, value in {(Key.of(c), c.author, c.statement.value) for c in claims}:
        # A claim that has only just arrived is not in the index yet.
        if ref := index.keys(key.subject, key.predicate).get(key.area):
            records = index.by_key(ref, live_only=False, author=author, value=value)
            yield from (each.claim for each in records if each.claim)


def _related_on_hub(context: Context, claims: Sequence[Claim]) -> list[Claim]:
    """A hub has no index, so this scans the journal for proposals that cite an observation."""
    ids = may_cite(context.router.journal, [c.id for c in claims if isinstance(c, Observation)])
    ids.update(cited for c in claims if isinstance(c, Proposal) for cited in c.evidence)
    return [each.claim for each in context.projection.index.by_id(ids) if each.claim]


def _mentions(content: Any, text: str) -> bool:
    """Looks only at the values of fields, so that erasing "value" does not erase every claim."""
    try:
        said = [*content.pop("statement", {}).values(), *content.values()]
    except (AttributeError, TypeError):  # It is malformed, so rely on the match of raw bytes.
        return True
    return any(text in each for each in texts_within(said))
