"""Removing text: one claim, or every copy of a string."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from sayso import times
from sayso.credentials import texts_within
from sayso.facets import hubs
from sayso.facets.base import operator_only
from sayso.facets.memory.disowning import Disowning
from sayso.facets.writing import Writing, is_pair
from sayso.projection.config import CONFIG_AREA, DECISIONS_AREA
from sayso.projection.contents import may_cite, may_contain, open_entry
from sayso.projection.verdicts import VERDICTS_AREA
from sayso.results.claiming import Erased
from sayso.results.running import Grace
from sayso.rules.claims import CLAIM_KINDS, Adjudication, Author, Claim, Observation, Proposal
from sayso_router import upkeep
from sayso_router.errors import SaysoError, StoreError
from sayso_router.store.erasures import DEFAULT_GRACE_MS
from sayso_router.store.journal import Entry
from sayso_router.wire import names
from sayso_router.wire.emission import CONTROL_KINDS

# Anything shorter is more likely a slip than a secret, and would match far too much.
_SHORTEST_MATCH = 4


class Erasing(Disowning, Writing):
    def erase(self, id: str, *, local: bool = False) -> Erased:
        """Remove the text of a claim, here and on other nodes.

        Args:
            id: The claim's observation or proposal, or a piece of mail.
            local: Erase it from this node only, whoever wrote it.
        """
        if local:
            self._caller.require_operator("`erase --local`")
        with hubs.writing(self._router, self._projection):
            entry = self._entry(id)
            if not _is_erasable(entry):
                raise SaysoError(
                    "not-erasable", f"an emission of kind {entry.kind} holds no text to erase"
                )
            if not local:
                self._require_own(Author(entry.node, entry.actor), "erase")
            entries = self._whole([entry])
            asked = self._erase(entries, local=local)
        return self._report(
            entries, asked, lambda old: old._erase_here(each.id for each in entries)
        )

    @operator_only
    def erase_matching(self, text: str, *, local: bool = False) -> Erased:
        """Erase every claim and message that holds a text.

        This node's own are erased everywhere, and the others here. An entry of the policy that
        holds the text is removed, and a voice that has it in its name is renamed.

        Args:
            text: What to look for, exactly.
            local: Ask no other node to erase anything.
        """
        if len(text) < _SHORTEST_MATCH:
            raise SaysoError("bad-text", f"give at least {_SHORTEST_MATCH} characters to look for")
        journal = self._router.journal
        with hubs.writing(self._router, self._projection):
            suspects = journal.entries_at(may_contain(journal, text), with_erased=True)
            ids = {each.id for each in suspects if _mentions(open_entry(each).content, text)}
            ids.update(self._router.mailboxes.containing(text))
            found = [each for each in journal.entries_for(ids) if _is_erasable(each)]
            entries = self._whole(found) + self._disown(text, suspects)
            asked = self._erase(entries, local=local)
        return self._report(
            entries, asked, lambda old: old.erase_matching(text, local=True).scrubbed
        )

    def grace(self, *, period: timedelta | None = None) -> Grace:
        """Show or set how long erased text stays, hidden.

        What another node erases is hidden at once, and destroyed after this period.

        Args:
            period: Time enough to notice a stolen key and revoke it. 0 destroys it at once.
        """
        settings = self._router.settings
        if period is not None:
            self._caller.require_operator("setting the grace period")
            with self._router.db.writing():
                settings.set("grace", times.span(period, least=0))
            upkeep.tend(self._router, self._post)
            upkeep.scrub(self._router)
        return Grace(seconds=settings.get("grace", DEFAULT_GRACE_MS) // 1000)

    def _whole(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries, and the other half of each claim among them."""
        claims = [r.claim for r in self._projection.index.records(entries) if r.claim]
        if hubs.is_hub(self._router):
            twins = set(self._twins_on_hub(claims))
        else:
            twins = {each for claim in claims for each in self._with_twins(claim)}
        return self._router.journal.entries_for(sorted(twins.union(each.id for each in entries)))

    def _twins_on_hub(self, claims: Sequence[Claim]) -> Iterator[bytes]:
        """With no index, one pass over the journal finds the proposals that cite an observation."""
        index, given = self._projection.index, {each.id for each in claims}
        seen = [each.id for each in claims if isinstance(each, Observation)]
        citing = may_cite(self._router.journal, seen)
        for _, proposal, _ in index.by_id(given | citing):
            cited = index.by_id(proposal.evidence) if isinstance(proposal, Proposal) else ()
            for _, other, _ in cited:
                if proposal and other and is_pair(proposal, other):
                    pair = proposal.id, other.id
                    alike = (proposal.author, proposal.area) == (other.author, other.area)
                    yield from pair if alike and not given.isdisjoint(pair) else ()

    def _erase(self, entries: Sequence[Entry], *, local: bool) -> set[bytes]:
        """Returns the ids that other nodes are asked to erase too."""
        router = self._router
        shared: dict[str, list[bytes]] = {}
        for entry in entries:
            if (
                entry.node == router.node
                and entry.area
                and not (local or names.is_local(entry.area))
            ):
                shared.setdefault(entry.area, []).append(entry.id)
            elif entry.kind == "adjudication" and entry.area == DECISIONS_AREA and entry.body:
                self._keep_decisions(entry)
        for area, ids in shared.items():
            router.erase(ids, area, self.actor, self.session)
        asked = {each for ids in shared.values() for each in ids}
        rest = [entry.id for entry in entries if entry.id not in asked]
        router.erasures.erase_here(rest, router.now())
        router.mailboxes.erase(rest)
        for each in rest:
            router.custody.release(each)
        router.settings.set("scrub_due", True)
        return asked

    def _erase_here(self, ids: Iterable[bytes]) -> bool:
        with hubs.writing(self._router, self._projection):
            self._erase(self._router.journal.entries_for(ids), local=True)
        return upkeep.scrub(self._router)

    def _scrub(self, repeat: "Callable[[Erasing], bool]") -> tuple[bool, list[str]]:
        """`restore --force` leaves the store that it replaced in the folder, text and all."""
        scrubbed, unopened = upkeep.scrub(self._router), []
        for home in self._home.replaced():
            try:
                with Erasing._over(self._caller._replace(home=home.path), home.open()) as old:
                    scrubbed &= repeat(old)
            except StoreError:
                unopened.append(home.path.name)
        return scrubbed and not unopened, unopened

    def _keep_decisions(self, entry: Entry) -> None:
        """Erasing the reason for a verdict must not undo the verdict."""
        config = self._projection.config
        in_force = {
            proposal: verdict.public()
            for proposal, verdict in Adjudication.read(open_entry(entry).content).verdicts.items()
            if (held := config.decided_in(proposal)) and held.id == entry.id
        }
        config.write_decisions(self._caller, in_force)

    def _report(
        self, entries: Sequence[Entry], asked: set[bytes], repeat: "Callable[[Erasing], bool]"
    ) -> Erased:
        router = self._router
        travelled = [e for e in entries if e.area and not names.is_local(e.area)]
        peers = {each.via for each in entries if each.via and each.area} | {
            peer
            for peer, read, reached in router.links.reached()
            for each in travelled
            if each.pos <= reached and names.carries(read, each.area or "")
        }
        scrubbed, unopened = self._scrub(repeat)
        return Erased(
            erased=[each.id.hex() for each in entries if each.id in asked],
            erased_here=[each.id.hex() for each in entries if each.id not in asked],
            peers=sorted(map(self._name, peers)),
            packed=any(each.pos <= router.settings.get("packed", 0) for each in travelled),
            scrubbed=scrubbed,
            unopened=unopened,
        )


def _mentions(content: Any, text: str) -> bool:
    """Leaves the schema's own words out, so that erasing "value" does not erase every claim."""
    try:
        said = [*content.pop("statement", {}).values(), *content.values()]
    except (AttributeError, TypeError):  # It is malformed, so the match of bytes has to do.
        return True
    return any(text in each for each in texts_within(said))


def _is_erasable(entry: Entry) -> bool:
    configures = entry.area in (CONFIG_AREA, VERDICTS_AREA) and entry.kind not in CLAIM_KINDS
    return entry.kind not in CONTROL_KINDS and not configures
