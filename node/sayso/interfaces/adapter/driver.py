"""Carries out the adapter's ops (spec/adapter.md) on a running node."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from sayso.common.processes import Process
from sayso.core.base import with_context
from sayso.core.claim_writer import emit_claim
from sayso.core.context import Context
from sayso.core.drafts import make_draft
from sayso.core.endpoints import NONE
from sayso.core.group_status import find_group
from sayso.core.repositories import mark, normal_origin
from sayso.features.erasure.eraser import erase_entries
from sayso.features.groups import founding
from sayso.features.links import joining
from sayso.features.pulse.holds import take_hold
from sayso.features.pulse.sessions import owner_of
from sayso.features.pulse.signal_journal import SignalJournal
from sayso.features.team.rules.flags import NO_FLAGS
from sayso.features.team.rules.records import HypothesisBody
from sayso.features.team.to_results import AreaView
from sayso.node import Node
from sayso.rules import fold
from sayso.rules.claims import Statement, Verdict
from sayso.rules.trust import TrustSetting
from sayso_router.errors import SaysoError
from sayso_router.groups.acts import GroupActs
from sayso_router.wire import cbor
from sayso_router.wire.tickets import Invitation

PROFILES = ["format", "link", "websocket", "routing", "beliefs", "pulse", "team", "groups"]
_HOUR_MS = 3_600_000

JsonObject = dict[str, Any]


def reply_of(act: Callable[[], JsonObject | None]) -> JsonObject:
    """Runs an op, and turns its failure into a reply too."""
    try:
        return act() or {}
    except SaysoError as error:
        return {"error": error.code, "text": error.text}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        return {"error": "bad-request", "text": repr(error)}


class Driver:
    """Runs inside the node's process. Each public method is one `op`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._node = with_context(Node, context)

    def __call__(self, request: JsonObject) -> JsonObject | None:
        op = request["op"].replace("-", "_")
        if op.startswith("_") or not hasattr(self, op):
            raise SaysoError("bad-request", f"there is no op {op!r}")
        reply: JsonObject | None = getattr(self, op)(request)
        return reply

    def unpack(self, request: JsonObject) -> JsonObject:
        result = self._node.unpack(request["path"])
        codes = [each.code for each in result.refusals]
        return {"stored": result.stored, "duplicate": result.duplicate, "refused": codes}

    def pack(self, request: JsonObject) -> None:
        self._node.pack(request["path"])

    def claim(self, request: JsonObject) -> JsonObject:
        context = self._context.acting_as(request["actor"], None)
        stated = Statement.read(cbor.normalise(request["statement"]))
        drafted, area = make_draft(stated, allow_secret=True), context.area(request["area"])
        withdraws = [bytes.fromhex(each) for each in request.get("withdraws", ())]
        with context.projection.writing():
            observation, proposal = emit_claim(context, drafted, area, withdraws)
        return {"observation": observation.hex(), "proposal": proposal.hex()}

    def invite(self, request: JsonObject) -> JsonObject:
        ttl = timedelta(milliseconds=request.get("ttl", _HOUR_MS))
        return {"ticket": self._node.invite(ttl=ttl, **_areas(request)).ticket}

    def join(self, request: JsonObject) -> JsonObject:
        return {"node": self._node.join(request["ticket"], **_areas(request)).node}

    def link(self, request: JsonObject) -> None:
        self._node.link_set(request["node"], **_areas(request))

    def unlink(self, request: JsonObject) -> None:
        self._node.unlink(request["node"])

    def erase(self, request: JsonObject) -> None:
        with self._context.projection.writing():
            entries = [self._context.names.emission(each) for each in request["ids"]]
            erase_entries(self._context, entries, local=False)

    def rotate(self, request: JsonObject) -> None:
        self._node.key_rotate()

    def send(self, request: JsonObject) -> JsonObject:
        who = "@".join(filter(None, (request.get("to_actor"), request["to"])))
        ttl = timedelta(milliseconds=request.get("ttl", 24 * _HOUR_MS))
        node = self._node.acting_as(request["actor"])
        return {"id": node.send(who, request["text"], ttl=ttl, allow_secret=True).id}

    def inbox(self, request: JsonObject) -> JsonObject:
        messages = [
            {"id": m.id, "node": m.node, "actor": m.from_.rpartition("@")[0], "text": m.text}
            for m in self._node.acting_as(request["actor"]).inbox().messages
        ]
        return {"messages": messages}

    def outbox(self, request: JsonObject) -> JsonObject:
        router = self._context.router
        sent = router.mailboxes.outbox(None, router.now())
        return {"messages": [{"id": each.id.hex(), "status": each.status} for each in sent]}

    def trust(self, request: JsonObject) -> None:
        self._write_trust(request, request["weight"])

    def block(self, request: JsonObject) -> None:
        self._write_trust(request, None)

    def untrust(self, request: JsonObject) -> None:
        self._write_trust(request, None, remove=True)

    def decide(self, request: JsonObject) -> None:
        try:
            self._node.decide(request["proposal"], request["verdict"])
        except SaysoError as error:
            if error.code != "blocked":
                raise
            # `Node.decide` refuses a verdict that a block would override. The op has to store it.
            verdicts = {bytes.fromhex(request["proposal"]): Verdict(request["verdict"], "manual")}
            with self._context.projection.writing():
                self._context.projection.config.write_decisions(self._context.caller, verdicts)

    def verdicts(self, request: JsonObject) -> JsonObject:
        with self._context.projection.reading():
            rows = self._context.projection.verdicts.by_id()
        return {"verdicts": [{"proposal": i.hex(), "verdict": d, "rule": r} for i, d, r in rows]}

    def beliefs(self, request: JsonObject) -> JsonObject:
        projection = self._context.projection
        with projection.reading():
            held = list(projection.beliefs.in_digest_order())
        fields = ("area", "subject", "predicate", "status", "value", "dissent")
        rows = [dict(zip(fields, fold.digest_row(*each), strict=True)) for each in held]
        return {"beliefs": rows, "digest": fold.digest(held)}

    def attend(self, request: JsonObject) -> None:
        context = self._context.acting_as(request["actor"], request.get("session"))
        process = Process.of(request["pid"]) if "pid" in request else None
        pulse = SignalJournal(context.router)
        pulse.register(owner_of(context), request["area"], process, task=request.get("task"))

    def hold(self, request: JsonObject) -> JsonObject:
        context = self._context.acting_as(request["actor"], request.get("session"))
        lifetime = request.get("ttl", _HOUR_MS)
        with context.projection.writing():
            held = take_hold(context, request["content"], request["area"], lifetime, {})
        return {"id": held.hold, "collisions": [each.id for each in held.collisions]}

    def announce(self, request: JsonObject) -> JsonObject:
        ttl = timedelta(milliseconds=request.get("ttl", _HOUR_MS))
        node = self._node.acting_as(request["actor"], session=request.get("session"))
        return {"id": node.announce(request["text"], ttl=ttl, area=request["area"]).announcement}

    def release(self, request: JsonObject) -> None:
        self._node.release(request["id"])

    def leave(self, request: JsonObject) -> None:
        self._node.acting_as(request["actor"], session=request.get("session")).leave()

    def pulse(self, request: JsonObject) -> JsonObject:
        now = self._node.who(all=True)
        sessions = [
            _pick(it, "node", "session", "task") | {"actor": it.author.rpartition("@")[0] or None}
            for it in now.sessions
            if it.registered  # An agent that was only found running has sent no signal.
        ]
        holds = [_pick(each, "id", "path", "task", "note") for each in now.holds]
        announcements = [_pick(each, "id", "text") for each in now.announcements]
        return {"sessions": sessions, "holds": holds, "announcements": announcements}

    def mark(self, request: JsonObject) -> JsonObject:
        if "commit" in request:
            return {"mark": mark("commit", request["commit"])}
        return {"mark": mark("origin", normal_origin(request["origin"]) or "")}

    def team(self, request: JsonObject) -> JsonObject:
        context, area = self._context, request["area"]
        with context.projection.reading():
            view = AreaView(context, area)
            plans = [
                {"id": key, "status": each.status, "outcome": each.outcome}
                | view.flags.get(key, NO_FLAGS)._asdict()
                for key, each in view.state.plans.items()
            ]
            hypotheses = [
                {"id": each.id, "status": view.state.findings.get(each.id, "open")}
                for each, _ in view.state.of(HypothesisBody)
            ]
        procedures = self._node.procedures(area=area, all=True).procedures
        return {
            "records": list(view.state.records),
            "plans": plans,
            "hypotheses": hypotheses,
            "procedures": [_pick(p, "id", "adopted", "successes", "failures") for p in procedures],
        }

    def answer(self, request: JsonObject) -> None:
        node = self._node.acting_as(request["actor"])
        node.plan_answer(request["plan"], "consent" if request["consent"] else "refuse")

    def adopt(self, request: JsonObject) -> None:
        self._node.procedure_adopt(request["procedure"])

    def perform(self, request: JsonObject) -> JsonObject:
        calls: list[list[str]] = []

        def action(name: str) -> Callable[..., None]:
            return lambda *arguments: calls.append([name, *arguments])

        node = self._node.acting_as(request["actor"])
        performance = node.perform(request["plan"], {n: action(n) for n in request["actions"]})
        while (state := performance.tick()) == "running":
            pass
        return {"calls": calls, "done": state == "done"}

    def host(self, request: JsonObject) -> JsonObject:
        ttl = timedelta(milliseconds=_HOUR_MS)
        made = self._node.invite(group=request["name"], members=request["cap"], ttl=ttl)
        return {"ticket": made.ticket}

    # These call what is below the methods of `Node`, which would also wait for a sync with the hub.

    def found(self, request: JsonObject) -> JsonObject:
        name, ticket = request["name"], request["ticket"]
        return {"area": founding.found(self._context, name, ticket, take_over=False)[0].area}

    def invite_member(self, request: JsonObject) -> JsonObject:
        router, following = self._context.router, find_group(self._context, request["name"])
        hub = following.hub_link(router.links)
        expires = router.now() + request.get("ttl", _HOUR_MS)
        made = GroupActs(router).invite(following, hub.endpoints if hub else (), expires)
        return {"invitation": str(made)}

    def follow(self, request: JsonObject) -> JsonObject:
        context, invitation = self._context, Invitation.read(request["invitation"])
        joining.show_secret(context, invitation, new_keeper=False)
        return {
            "area": joining.request(context, invitation, review=request.get("review", False)).area
        }

    def approve(self, request: JsonObject) -> None:
        self._node.group_approve(request["name"], request["node"])

    def remove(self, request: JsonObject) -> None:
        context, drop = self._context, request.get("drop", False)
        following, node = find_group(context, request["name"]), context.names.node(request["node"])
        GroupActs(context.router).remove(following, node, drop=drop)

    def leave_group(self, request: JsonObject) -> None:
        GroupActs(self._context.router).leave(find_group(self._context, request["name"]))

    def groups(self, request: JsonObject) -> JsonObject:
        listed = [
            _pick(it, "name", "area", "state")
            | {"keeper": it.keeper_node, "members": it.member_nodes}
            for it in self._node.groups().groups
        ]
        return {"groups": listed}

    def _write_trust(
        self, request: JsonObject, weight: int | None, *, remove: bool = False
    ) -> None:
        context, get = self._context, request.get
        scope = context.names.node(request["node"]), get("actor"), request["area"]
        entry = TrustSetting(*scope, weight, get("voice"), get("each_actor", False))
        with context.projection.writing():
            context.projection.config.write_trust(context.caller, entry, remove=remove)


def _pick(result: object, *fields: str) -> JsonObject:
    return {name: getattr(result, name) for name in fields}


def _areas(request: JsonObject) -> JsonObject:
    return {way: request[way] or [NONE] for way in ("read", "write")}
