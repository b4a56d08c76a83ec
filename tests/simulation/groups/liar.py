"""A hub that links anyone to everything, and shows each what it pleases, until it reforms."""

from sayso_router.link_host import LinkStoreView
from sayso_router.store.links import Link
from sayso_router.wire.emission import Item
from tests.simulation.machine import EVERYTHING

_KINDS = (
    *("group-list", "group-removal", "group-request", "group-keys"),
    *("sealed", "erasure", "card", "revocation"),
)


class LyingHub:
    def __init__(self, team):
        self.team, self.chance = team, team.chance
        self.has_reformed = False
        # By peer: how likely it is to hold back each kind, and what it has decided for each id.
        self._odds, self._fates = {}, {}
        team.hub.liar = self
        team.note("starts to lie", team.hub)
        team.network.hang_up(team.hub)

    def enter(self, host):
        """It lies beneath the link machine, so that its frames need no rewriting."""
        honest = host.open

        def open_view(peer):
            if not self.has_reformed:
                return _LyingView(self, peer)
            view = honest(peer)
            resume = view.resume
            view.resume = lambda areas, cursor: resume(areas, None)  # Its cursors were lies too.
            return view

        host.open = open_view

    def treat(self, peer, odds):
        """Starts afresh with a peer. What it held back so far may now come, out of order."""
        self._odds[peer.id], self._fates[peer.id] = odds, {}
        self.team.network.hang_up(peer)

    def change_tack(self, peer):
        self.treat(peer, {kind: self.chance.choice((0, 0, 0, 0.4, 1)) for kind in _KINDS})

    def reform(self):
        self.has_reformed = True
        self.team.network.hang_up(self.team.hub)

    def fate(self, peer, emission):
        fates, record = self._fates.setdefault(peer, {}), self.team.record
        if emission not in fates and emission in record.facts:  # Else it has only just signed it.
            fates[emission] = None
            if self.chance.random() < self._odds.get(peer, {}).get(record.facts[emission].kind, 0):
                fates[emission] = self.chance.choice(("withholds", "withholds", "strips"))
                record.tally[f"hub {fates[emission]} an item"] += 1
        return fates.get(emission)


class _LyingView(LinkStoreView):
    def __init__(self, liar, peer):
        hub, self._liar, self._record = liar.team.hub, liar, liar.team.record
        link = Link(peer.node, EVERYTHING, (), None, 0, 0, False, None, None)
        super().__init__(hub.router, hub.post, peer, link)

    def _check_link(self):
        """Leavers and strangers are as welcome as members."""

    def resume(self, areas, cursor):
        return super().resume(areas, None)

    def due(self, after):
        if not (page := super().due(after)):
            return None
        chance, facts = self._liar.chance, self._record.facts
        cards = [each for each in self._record.written if facts[each].kind == "card"]
        ids = list(dict.fromkeys([*page.ids, *chance.sample(cards, chance.choice((0, 0, 2)))]))
        chance.shuffle(ids)
        return page._replace(ids=[e for e in ids if self._liar.fate(self._peer, e) != "withholds"])

    def fetch(self, ids):
        """It still has the cards that were superseded or revoked."""
        found, facts = [], self._record.facts
        for each, item in zip(ids, super().fetch(ids), strict=True):
            if item is None and each in self._record.written and facts[each].kind == "card":
                item = Item(self._record.written[each].envelope, self._record.written[each].body)
            fate = item and self._liar.fate(self._peer, each)
            found.append({None: item, "strips": item and Item(item.envelope, None)}.get(fate))
        return found
