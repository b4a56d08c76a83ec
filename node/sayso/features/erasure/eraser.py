"""Finds what to erase, erases it, and makes sure that no copy stays in the node's folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

from sayso.common.credentials import texts_within
from sayso.core.claim_writer import both_halves, is_pair, require_own
from sayso.core.context import Context
from sayso.features.erasure.redact_config import redact_config
from sayso.features.erasure.results import Erased
from sayso.projection.config import CONFIG_AREA, DECISIONS_AREA
from sayso.projection.contents import may_cite, may_contain, open_entry
from sayso.projection.verdicts import VERDICTS_AREA
from sayso.rules.claims import CLAIM_KINDS, Adjudication, Author, Claim, Observation, Proposal
from sayso_router import scrubber
from sayso_router.errors import SaysoError, StoreError
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.emission import CONTROL_KINDS

# Anything shorter is more likely a typing mistake than a secret, and would match far too much.
_MIN_MATCH = 4


def erase_one(context: Context, prefix: str, local: bool) -> Erased:
    with context.writing():
        entry = context.names.emission(prefix)
        if not _is_erasable(entry):
            cause = f"an emission of kind {entry.kind} holds no text to erase"
            raise SaysoError("not-erasable", cause)
        if not local:
            require_own(context, Author(entry.node, entry.actor), "erase")
        entries = _with_other_halves(context, [entry])
        asked = erase_entries(context, entries, local=local)
    return _finish(context, entries, asked, lambda old: _erase_copies(old, entries))


def erase_matching(context: Context, text: str, local: bool) -> Erased:
    if len(text) < _MIN_MATCH:
        raise SaysoError("bad-text", f"give at least {_MIN_MATCH} characters to look for")
    journal = context.router.journal
    with context.writing():
        candidates = journal.entries_at(may_contain(journal, text), with_erased=True)
        ids = {each.id for each in candidates if _mentions(open_entry(each).content, text)}
        ids.update(context.router.mailboxes.containing(text))
        found = [each for each in journal.entries_for(ids) if _is_erasable(each)]
        entries = _with_other_halves(context, found) + redact_config(context, text, candidates)
        asked = erase_entries(context, entries, local=local)
    return _finish(
        context, entries, asked, lambda old: erase_matching(old, text, local=True).scrubbed
    )


def erase_entries(context: Context, entries: Sequence[Entry], *, local: bool) -> set[bytes]:
    """Returns the ids that other nodes are asked to erase too."""
    router = context.router
    shared: dict[str, list[bytes]] = {}
    for entry in entries:
        if entry.node == router.node and entry.area and not (local or names.is_local(entry.area)):
            shared.setdefault(entry.area, []).append(entry.id)
        elif entry.kind == "adjudication" and entry.area == DECISIONS_AREA and entry.body:
            _keep_decisions(context, entry)
    for area, ids in shared.items():
        router.erase(ids, area, context.actor, context.session)
    asked = {each for ids in shared.values() for each in ids}
    rest = [entry.id for entry in entries if entry.id not in asked]
    router.erasures.erase_here(rest, router.now())
    router.mailboxes.erase(rest)
    for each in rest:
        router.custody.release(each)
    router.settings.set("scrub_due", True)
    return asked


def _with_other_halves(context: Context, entries: Sequence[Entry]) -> list[Entry]:
    """The entries, and the other half of each claim among them."""
    claims = [r.claim for r in context.projection.index.records(entries) if r.claim]
    if context.is_hub:
        halves = set(_halves_on_hub(context, claims))
    else:
        halves = {each for claim in claims for each in both_halves(context, claim)}
    return context.router.journal.entries_for(sorted(halves.union(each.id for each in entries)))


def _erase_copies(context: Context, entries: Sequence[Entry]) -> bool:
    with context.writing():
        copies = context.router.journal.entries_for([each.id for each in entries])
        erase_entries(context, copies, local=True)
    return scrubber.scrub(context.router)


def _finish(
    context: Context, entries: Sequence[Entry], asked: set[bytes], repeat: Callable[[Context], bool]
) -> Erased:
    """Scrubs the files, and reports who may have a copy. `repeat` erases in a replaced store."""
    router = context.router
    shareable = [e for e in entries if e.area and not names.is_local(e.area)]
    peers = {each.via for each in entries if each.via and each.area} | {
        peer
        for peer, read, position in router.links.acknowledged_positions()
        for each in shareable
        if each.pos <= position and names.carries(read, each.area or "")
    }
    scrubbed, unopened = _scrub_stores(context, repeat)
    return Erased(
        erased=[each.id.hex() for each in entries if each.id in asked],
        erased_here=[each.id.hex() for each in entries if each.id not in asked],
        peers=sorted(map(context.names.name, peers)),
        packed=any(each.pos <= router.settings.get("packed", 0) for each in shareable),
        scrubbed=scrubbed,
        unopened=unopened,
    )


def _is_erasable(entry: Entry) -> bool:
    configures = entry.area in (CONFIG_AREA, VERDICTS_AREA) and entry.kind not in CLAIM_KINDS
    return entry.kind not in CONTROL_KINDS and not configures


def _halves_on_hub(context: Context, claims: Sequence[Claim]) -> Iterator[bytes]:
    """A hub has no index, so this scans the journal for proposals that cite an observation."""
    index, given = context.projection.index, {each.id for each in claims}
    seen = [each.id for each in claims if isinstance(each, Observation)]
    citing = may_cite(context.router.journal, seen)
    for _, proposal, _ in index.by_id(given | citing):
        cited = index.by_id(proposal.evidence) if isinstance(proposal, Proposal) else ()
        for _, other, _ in cited:
            if proposal and other and is_pair(proposal, other):
                pair = proposal.id, other.id
                alike = (proposal.author, proposal.area) == (other.author, other.area)
                yield from pair if alike and not given.isdisjoint(pair) else ()


def _scrub_stores(context: Context, repeat: Callable[[Context], bool]) -> tuple[bool, list[str]]:
    """`restore --force` leaves the store that it replaced in the folder, text and all."""
    scrubbed, unopened = scrubber.scrub(context.router), []
    for home in context.home.replaced():
        try:
            with closing(Context(context.caller._replace(home=home.path))) as old:
                scrubbed &= repeat(old)
        except StoreError:
            unopened.append(home.path.name)
    return scrubbed and not unopened, unopened


def _keep_decisions(context: Context, entry: Entry) -> None:
    """Erasing the reason for a verdict must not undo the verdict."""
    config = context.projection.config
    in_force = {
        proposal: verdict.public()
        for proposal, verdict in Adjudication.read(open_entry(entry).content).verdicts.items()
        if (held := config.decided_in(proposal)) and held.id == entry.id
    }
    config.write_decisions(context.caller, in_force)


def _mentions(content: Any, text: str) -> bool:
    """Looks only at the values of fields, so that erasing "value" does not erase every claim."""
    try:
        said = [*content.pop("statement", {}).values(), *content.values()]
    except (AttributeError, TypeError):  # It is malformed, so rely on the match of raw bytes.
        return True
    return any(text in each for each in texts_within(said))
