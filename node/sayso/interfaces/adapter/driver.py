"""The adapter's ops for the profiles of the core protocol."""

from datetime import timedelta

from sayso.core.base import with_context
from sayso.core.claim_writer import emit_claim
from sayso.core.context import Context
from sayso.core.drafts import make_draft
from sayso.features.erasure.eraser import erase_entries
from sayso.features.links.settings import NONE
from sayso.interfaces.adapter.messages import Message
from sayso.interfaces.adapter.pulse import PulseOps
from sayso.interfaces.adapter.team import TeamOps
from sayso.node import Node
from sayso.rules import fold
from sayso.rules.claims import Statement, Verdict
from sayso.rules.trust import TrustSetting
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor

PROFILES = ["format", "link", "routing", "beliefs", "pulse", "team"]


class Driver(PulseOps, TeamOps):
    """Runs inside the node's process. Each public method is one `op`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._node = with_context(Node, context)

    def __call__(self, request: Message) -> Message | None:
        op = request["op"]
        if op.startswith("_") or not hasattr(self, op):
            raise SaysoError("bad-request", f"there is no op {op!r}")
        reply: Message | None = getattr(self, op)(request)
        return reply

    def unpack(self, request: Message) -> Message:
        result = self._node.unpack(request["path"])
        codes = [each.code for each in result.refusals]
        return {"stored": result.stored, "duplicate": result.duplicate, "refused": codes}

    def pack(self, request: Message) -> None:
        self._node.pack(request["path"])

    def claim(self, request: Message) -> Message:
        context = self._context.acting_as(request["actor"], None)
        drafted = make_draft(
            Statement.read(cbor.normalise(request["statement"])), allow_secret=True
        )
        withdraws = [bytes.fromhex(each) for each in request.get("withdraws", ())]
        with context.projection.writing():
            observation, proposal = emit_claim(
                context, drafted, context.area(request["area"]), withdraws
            )
        return {"observation": observation.hex(), "proposal": proposal.hex()}

    def invite(self, request: Message) -> Message:
        ttl = timedelta(milliseconds=request.get("ttl", 3_600_000))
        return {"ticket": self._node.invite(ttl=ttl, **_areas(request)).ticket}

    def join(self, request: Message) -> Message:
        return {"node": self._node.join(request["ticket"], **_areas(request)).node}

    def link(self, request: Message) -> None:
        self._node.link_set(request["node"], **_areas(request))

    def unlink(self, request: Message) -> None:
        self._node.unlink(request["node"])

    def erase(self, request: Message) -> None:
        with self._context.projection.writing():
            entries = [self._context.names.emission(each) for each in request["ids"]]
            erase_entries(self._context, entries, local=False)

    def rotate(self, request: Message) -> None:
        self._node.key_rotate()

    def send(self, request: Message) -> Message:
        who = "@".join(filter(None, (request.get("to_actor"), request["to"])))
        ttl = timedelta(milliseconds=request.get("ttl", 86_400_000))
        node = self._node.acting_as(request["actor"])
        return {"id": node.send(who, request["text"], ttl=ttl, allow_secret=True).id}

    def inbox(self, request: Message) -> Message:
        messages = self._node.acting_as(request["actor"]).inbox().messages
        return {
            "messages": [
                {"id": m.id, "node": m.node, "actor": m.from_.rpartition("@")[0], "text": m.text}
                for m in messages
            ]
        }

    def outbox(self, request: Message) -> Message:
        router = self._context.router
        sent = router.mailboxes.outbox(None, router.now())
        return {"messages": [{"id": each.id.hex(), "status": each.status} for each in sent]}

    def trust(self, request: Message) -> None:
        self._enter(request, request["weight"])

    def block(self, request: Message) -> None:
        self._enter(request, None)

    def untrust(self, request: Message) -> None:
        self._enter(request, None, remove=True)

    def _enter(self, request: Message, weight: int | None, *, remove: bool = False) -> None:
        context, get = self._context, request.get
        entry = TrustSetting(
            context.names.node(request["node"]),
            get("actor"),
            request["area"],
            weight,
            get("voice"),
            get("each_actor", False),
        )
        with context.projection.writing():
            context.projection.config.write_trust(context.caller, entry, remove=remove)

    def decide(self, request: Message) -> None:
        try:
            self._node.decide(request["proposal"], request["verdict"])
        except SaysoError as error:
            if error.code != "blocked":
                raise
            # `decide` spares an operator a verdict that a block would mask. The op records it.
            verdicts = {bytes.fromhex(request["proposal"]): Verdict(request["verdict"], "manual")}
            with self._context.projection.writing():
                self._context.projection.config.write_decisions(self._context.caller, verdicts)

    def verdicts(self, request: Message) -> Message:
        with self._context.projection.reading():
            rows = self._context.projection.verdicts.by_id()
        return {"verdicts": [{"proposal": i.hex(), "verdict": d, "rule": r} for i, d, r in rows]}

    def beliefs(self, request: Message) -> Message:
        projection = self._context.projection
        with projection.reading():
            held = list(projection.beliefs.in_digest_order())
        fields = ("area", "subject", "predicate", "status", "value", "dissent")
        rows = [dict(zip(fields, fold.digest_row(*each), strict=True)) for each in held]
        return {"beliefs": rows, "digest": fold.digest(held)}


def _areas(request: Message) -> Message:
    return {way: request[way] or [NONE] for way in ("read", "write")}
