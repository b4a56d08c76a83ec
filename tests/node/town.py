from datetime import UTC, datetime

from tests.support import carry


class Town:
    """A node and its peers on one clock. `tell` lets a second pass, then brings the news home."""

    def __init__(self, make_node, clock):
        self.clock, self._make = clock, make_node
        self.home = make_node("home", clock)

    def peer(self, name, **trust):
        node = self.stranger(name)
        self.home.trust(node.id, **trust)
        return node

    def stranger(self, name):
        node = self._make(name, self.clock)
        carry(node, self.home)
        return node

    def tell(self, speaker, *statement, **options):
        self.clock.advance(1)
        claimed = speaker.claim(*statement, **options)
        self.hear(speaker)
        return claimed

    def hear(self, *speakers):
        for each in speakers:
            if each.id != self.home.id:
                carry(each, self.home)

    def now(self):
        return datetime.fromtimestamp(self.clock.now / 1000, UTC)

    def later(self, seconds):
        self.clock.advance(seconds)
        return self.now()

    def values(self, *subject, **options):
        found = self.home.beliefs(*subject, all=True, **options).beliefs
        return [each.value if each.status == "believed" else "contested" for each in found]

    def waiting(self):
        return [(each.value, each.rule) for each in self.home.pending().pending]
