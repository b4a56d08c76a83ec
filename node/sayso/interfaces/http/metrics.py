"""The node's metrics, in the text format of Prometheus."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from types import SimpleNamespace

import psutil
from prometheus_client import Metric, generate_latest

from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.node import Node

_Sample = tuple[dict[str, str], float | None]


def report(context: Context, responses: Mapping[int, int], streams: int) -> bytes:
    """Leaves out a metric whose value is None, such as a hub's count of beliefs."""
    status, process = with_context(Node, context).status(), psutil.Process()
    info = {"node": status.node, "name": status.name, "version": version("sayso")}
    links = [({"node": each.node, "name": each.name}, each) for each in status.links]
    single: dict[str, tuple[str, float | None]] = {
        "sayso_hub": ("1 if the node runs as a router only.", status.hub),
        "sayso_emissions": ("Emissions in the journal.", status.emissions),
        "sayso_emissions_stored_total": (
            "Emissions ever stored.",
            context.router.journal.tip().pos,
        ),
        "sayso_pending_proposals": ("Proposals that await a verdict.", status.pending),
        "sayso_mail_in_custody": ("Mail and receipts held for others.", status.in_custody),
        "sayso_forks": ("Forks in the journal.", status.forks),
        "sayso_warnings": ("Warnings that `sayso status` gives.", len(status.warnings)),
        "sayso_store_bytes": ("Size of the store, with its log.", context.router.db.size()),
        "sayso_http_event_streams": ("Open event streams.", streams),
        "process_cpu_seconds_total": ("User and system CPU time.", sum(process.cpu_times()[:2])),
        "process_resident_memory_bytes": ("Resident memory.", process.memory_info().rss),
        "process_start_time_seconds": ("When the process started.", process.create_time()),
    }
    labelled: dict[str, tuple[str, Iterable[_Sample]]] = {
        "sayso_info": ("Which node this is.", [(info, 1)]),
        "sayso_beliefs": (
            "Beliefs, by status.",
            [({"status": each}, getattr(status, each)) for each in ("believed", "contested")],
        ),
        "sayso_link_up": ("1 if the link is connected.", [(k, v.connected) for k, v in links]),
        "sayso_link_behind_emissions": (
            "Emissions that the peer has yet to be offered, or has put off.",
            [(labels, link.behind) for labels, link in links],
        ),
        "sayso_link_last_seen_timestamp_seconds": (
            "When the peer was last heard from.",
            [(k, v.last_seen.timestamp()) for k, v in links if v.last_seen],
        ),
        "sayso_http_responses_total": (
            "HTTP responses, by status.",
            [({"status": str(code)}, count) for code, count in sorted(responses.items())],
        ),
    }
    labelled |= {name: (text, [({}, value)]) for name, (text, value) in single.items()}
    metrics = [_metric(name, *labelled[name]) for name in sorted(labelled)]
    return generate_latest(SimpleNamespace(collect=lambda: [m for m in metrics if m.samples]))


def _metric(name: str, text: str, samples: Iterable[_Sample]) -> Metric:
    kind = "counter" if name.endswith("_total") else "gauge"
    metric = Metric(name.removesuffix("_total"), text, kind)
    for labels, value in samples:
        if value is not None:
            metric.add_sample(name, labels, value)
    return metric
