"""What the operator has set: trust, the local policy, manual verdicts, and what to publish.

Each is journalled in a local area, and only a row that was written here counts (POL-2, POL-3).
"""

from collections.abc import Iterable, Mapping

from sayso.common.caller import Caller
from sayso.projection import local_items
from sayso.projection.contents import open_entry
from sayso.projection.decisions import Decisions
from sayso.projection.trust_entries import trust_rows
from sayso.rules import policy
from sayso.rules.claims import Adjudication, Verdict
from sayso.rules.items import Fields, LocalPolicy, Name
from sayso.rules.trust import Trust, TrustSetting
from sayso_router.router import Router
from sayso_router.store.journal import Entry
from sayso_router.store.queries import Queries
from sayso_router.wire import bodies, cbor
from sayso_router.wire.emission import Heading

CONFIG_AREA = "local.config"
DECISIONS_AREA = "local.decisions"


class Config:
    def __init__(self, router: Router, db: Queries) -> None:
        self._router = router
        self._db = db
        self.items = local_items.LocalItems(db)
        self.decisions = Decisions(router, db)

    def trust_own_node(self) -> None:
        self._put(TrustSetting(self._router.node, None, "*", 1))

    def trust(self) -> Trust:
        return Trust(map(TrustSetting._make, trust_rows(self._db)))

    def local(self) -> LocalPolicy:
        return self.items.current()

    def policy_hash(self) -> bytes:
        return self.local().fingerprint or policy.HASH

    def published(self) -> tuple[str, ...]:
        return tuple(self._db.column("SELECT pattern FROM published_areas"))

    def write_trust(self, caller: Caller, entry: TrustSetting, *, remove: bool = False) -> None:
        content = entry._asdict() | {"node": entry.node.hex(), "each_actor": bool(entry.each_actor)}
        self._write(caller, "untrust" if remove else "trust", content)

    def write_published(self, caller: Caller, patterns: Iterable[str]) -> None:
        self._write(caller, "publish", {"areas": list(patterns)})

    def write_items(self, caller: Caller, changes: Mapping[Name, Fields | None]) -> None:
        for content in local_items.edits(changes):
            self._write(caller, "policy", content)

    def edits_mentioning(self, text: str) -> list[tuple[bytes, Iterable[str]]]:
        """The id of each edit of the policy that contains a text, with the items that it set."""
        return [
            (row.id, content["items"])
            for row in self._router.journal.written_here(self._router.node, CONFIG_AREA)
            if row.kind == "policy" and (content := open_entry(row).content)
            if any(local_items.mentions(each, text) for each in content["items"].values())
        ]

    def redact(self, caller: Caller, text: str) -> list[bytes]:
        """Removes the policy items that contain a text. Returns the ids of the rows to erase."""
        edits = self.edits_mentioning(text)
        items = [item for _, edited in edits for item in edited]
        for content in self.items.restated(items, text):
            self._write(caller, "policy", content)
        return [row for row, _ in edits]

    def write_decisions(
        self, caller: Caller, verdicts: Mapping[bytes, Verdict], undoes: bytes | None = None
    ) -> None:
        heading = Heading("adjudication", caller.actor, caller.session, DECISIONS_AREA)
        heading = heading._replace(withdraws=(undoes,) if undoes else ())
        for content, _ in Adjudication(self.policy_hash(), verdicts).contents():
            self._router.emit(heading, bodies.validate("adjudication", cbor.normalise(content)))

    def _write(self, caller: Caller, kind: str, content: bodies.Content) -> None:
        heading = Heading(kind, caller.actor, caller.session, CONFIG_AREA)
        self._router.emit(heading, cbor.normalise(content))

    def apply(self, entries: Iterable[Entry]) -> tuple[set[bytes], list[bytes]]:
        """Takes in new rows. Returns the nodes whose trust changed, and the proposals decided."""
        nodes: set[bytes] = set()
        decided: list[bytes] = []
        edited = False
        for entry in entries:
            if not (entry.here and entry.area in (CONFIG_AREA, DECISIONS_AREA) and entry.body):
                continue
            area, kind, content = open_entry(entry)
            if (kind, area) == ("adjudication", DECISIONS_AREA):
                decided += self.decisions.apply(entry)
            elif (kind, area) == ("policy", CONFIG_AREA):
                self.items.apply(entry, content)
                edited = True
            elif area == CONFIG_AREA:
                nodes.update(self._configure(kind, content))
        if edited:
            self.items.update_hash()
        return nodes, decided

    def _configure(self, kind: str, content: bodies.Content) -> list[bytes]:
        if kind == "publish":
            self._db.run("DELETE FROM published_areas")
            rows = ((each,) for each in content["areas"])
            self._db.run_many("INSERT INTO published_areas VALUES (?)", rows)
        elif kind in ("trust", "untrust"):
            entry = TrustSetting(**{**content, "node": bytes.fromhex(content["node"])})
            # A block with `after` keeps the trust entry, by which earlier claims are still judged.
            self._db.run(
                "DELETE FROM trust WHERE node = ? AND actor = ? AND pattern = ?"
                " AND (? OR weight IS NULL)",
                (entry.node, entry.actor or "", entry.pattern, entry.after is None),
            )
            if kind == "trust":
                self._put(entry)
            return [entry.node]
        return []

    def _put(self, entry: TrustSetting) -> None:
        row = entry._replace(actor=entry.actor or "", after=entry.after or 0)
        self._db.run("INSERT INTO trust VALUES (?, ?, ?, ?, ?, ?, ?)", row)
