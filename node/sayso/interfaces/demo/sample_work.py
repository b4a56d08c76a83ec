"""An ordinary day's work on the demo's network, so that no view of the console is empty."""

from contextlib import chdir
from datetime import timedelta

from sayso.interfaces.demo.network import DemoNetwork
from sayso.node import Node

_AREA = "ops"
# Subject, predicate, value, method and source.
_LAB_SAW = (
    ("api", "version", "4.18.2", "probe", "GET /version"),
    ("billing-worker", "owner", "payments team", "read", "CODEOWNERS"),
    ("cache", "max-memory-gb", 12, "read", "redis.conf"),
    ("ci", "flaky-test", "test_refund_rounding", "counted", "the last 50 runs"),
    ("db", "replicas", 3, "probe", "pg_stat_replication"),
    ("search", "index", "products-v7", "probe", "GET /_aliases"),
    ("staging", "region", "eu-west-1", "read", "terraform.tfvars"),
)
_FIELD_SAW = (
    ("db", "replicas", 2, "read", "docs/runbook.md"),
    ("search", "index", "products-v7", "read", "deploy.log"),
    ("staging", "region", "eu-central-1", "read", "the wiki"),
)
_STRANGER_SAYS = (
    ("api", "version", "4.19.0", "probe", "GET /version"),
    ("cdn", "purge-takes", "about 40 seconds", "timed", "three purges"),
    ("deploys", "approvals-needed", 0, "told", "a chat message"),
    ("queue", "dead-letters", 214, "probe", "rabbitmqctl"),
)


def add(net: DemoNetwork) -> None:
    lab, desk, field = (net.nodes[name] for name in ("lab", "desk", "field"))
    net.threads.close()
    for node in (lab, desk, field):  # Beside the group, the hub now carries areas in the clear.
        node.join(net.nodes["hub"].invite().ticket)
    for each in ("lab", "field"):
        desk.trust(each)
    net.serve("lab")
    net.serve("desk", "--http", "0")
    net.serve("field")
    with Node.init(net.folder / "vendor", name="vendor", actor="scout", role="operator") as vendor:
        vendor.join(net.nodes["hub"].invite().ticket)
        for node, seen in ((lab, _LAB_SAW), (field, _FIELD_SAW), (vendor, _STRANGER_SAYS)):
            for subject, predicate, value, method, source in seen:
                node.claim(subject, predicate, value, area=_AREA, method=method, source=source)
        vendor.claim("db", "replicas", 5, area=_AREA, method="guessed", confidence=40)
        vendor.sync()
    desk.claim("db", "replicas", 3, area=_AREA, method="read", source="the cloud's dashboard")
    lab.claim("nightly-backup", "file", "present", area=_AREA)
    net.until(lambda: desk.pending().total_pending == len(_STRANGER_SAYS) + 1, "the stranger")
    net.until(lambda: net.beliefs("desk", "nightly-backup"), "lab's claims")
    desk.send("scout@vendor", "Who told you that deploys need no approval?")
    with chdir(net.folder):  # Or the sessions would name the user's own project as theirs.
        _start_sessions(net)


def _start_sessions(net: DemoNetwork) -> None:
    lab, desk = net.nodes["lab"], net.nodes["desk"]
    desk.probe_add("nightly-backup", "file", file=str(net.folder / "nightly.dump"))
    ember, moss = lab.acting_as("ember", session="refunds"), desk.acting_as("moss", session="infra")
    ember.hold(task="Repair the flaky refund test", note="It rounds half to even")
    ember.announce("Staging is frozen for the billing migration.", ttl=timedelta(hours=2))
    moss.boot()
    moss.hold(task="Restore the nightly backup job")
    plan = moss.plan_propose(
        "Fail the database over to eu-1",
        steps=[
            "ember@lab: hold pause billing-worker => billing-worker is paused",
            "moss: wait billing-worker is paused",
            "moss: do promote eu-1 => db primary eu-1",
            "ember@lab: release",
        ],
        goal=["db primary eu-1"],
    )
    moss.plan_answer(plan.id, "consent")
    net.until(lambda: desk.who().announcements, "lab's announcement")
