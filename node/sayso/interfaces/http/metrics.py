"""The node's figures, in the text format of Prometheus."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version

import psutil

from sayso.core.base import with_context
from sayso.core.context import Context
from sayso.node import Node

MEDIA_TYPE = "text/plain; version=0.0.4"

_Sample = tuple[Mapping[str, object], float | None]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def report(context: Context, answered: Mapping[int, int], streams: int) -> str:
    """A figure that is None, as a hub's count of beliefs is, is left out."""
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
        "sayso_store_bytes": ("Size of the store, with its log.", _store_bytes(context)),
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
            "Emissions that the peer has yet to be offered.",
            [(labels, link.behind) for labels, link in links],
        ),
        "sayso_link_last_seen_timestamp_seconds": (
            "When the peer was last heard from.",
            [(k, v.last_seen.timestamp()) for k, v in links if v.last_seen],
        ),
        "sayso_http_responses_total": (
            "HTTP responses, by status.",
            [({"status": code}, count) for code, count in sorted(answered.items())],
        ),
    }
    labelled |= {name: (text, [({}, value)]) for name, (text, value) in single.items()}
    return "".join(_family(name, *labelled[name]) for name in sorted(labelled))


def _store_bytes(context: Context) -> int:
    store = context.home.store
    return sum(each.stat().st_size for each in store.parent.glob(f"{store.name}*"))


def _family(name: str, text: str, samples: Iterable[_Sample]) -> str:
    lines = [
        f"{name}{_labels(labels)} {value + 0}\n" for labels, value in samples if value is not None
    ]
    kind = "counter" if name.endswith("_total") else "gauge"
    return f"# HELP {name} {text}\n# TYPE {name} {kind}\n{''.join(lines)}" if lines else ""


def _labels(labels: Mapping[str, object]) -> str:
    pairs = ",".join(f'{key}="{str(value).translate(_ESCAPES)}"' for key, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""
