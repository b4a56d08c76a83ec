"""What is asked of the sample of each storage format."""

from datetime import UTC, datetime

from sayso.core.operation import as_json

# Two hours into 2026. The samples are read at this time, so that their mail has not expired.
NOW = 1_767_232_800_000
EARLIER = datetime(2026, 1, 1, 0, 1, 30, tzinfo=UTC)
LATER = datetime(2026, 1, 2, 12, tzinfo=UTC)

_TRACED = (
    *("api port", "api secure", "api status", "api owner", "db keeper", "van fuel"),
    *("sky colour", "sky height", "tree height", "wall height"),
)


def cut_to(found, wanted):
    """Leaves out the fields and emissions that have been added since."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return {name: cut_to(each, wanted[name]) for name, each in found.items() if name in wanted}
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        return list(map(cut_to, found, wanted))
    return found


def recount(node):
    """All that a user can get back out of a node."""
    briefing, roster = node.briefing(), node.who()
    answers = {
        "digest": node.digest(),
        "beliefs": node.beliefs(all=True, records=True),
        "past": node.beliefs(known_at=EARLIER, records=True),
        "pending": node.pending(all=True),
        "later": node.beliefs("api", at=LATER),
        "why": [node.why(*each.split()) for each in _TRACED],
        "voices": node.voices(),
        "ontology": node.ontology_show(),
        "published": node.publish(),
        "quota": node.quota(),
        "nodes": node.nodes(),
        "inbox": node.inbox(all=True),
        "custody": node.network_custody(),
        "forks": node.network_forks(),
        "refusals": node.network_refusals(),
        "grace": node.grace(),
        "outbox": node.outbox(),
        "probes": node.probe_list(),
        "tokens": node.token_list(),
        "episodes": node.episodes(),
        "plans": node.plans(),
        "mechanisms": node.mechanisms(),
        "procedures": node.procedures(),
        "goals": briefing.goals,
        "invariants": briefing.invariants,
        "sessions": [each for each in roster.sessions if each.registered],
        "groups": node.groups(),
        "holds": roster.holds,
        "announcements": roster.announcements,
    }
    return {name: as_json(each) for name, each in answers.items()} | {
        "identity": {"node": node.id, "name": node.identity().name},
        "policy": node.policy_export().text.splitlines()[1:],
        "links": [
            [each.node, each.read, each.write, each.endpoints, each.rate, each.uplink]
            for each in node.links().links
        ],
        "recalled": [each.value for each in node.recall("migration").beliefs],
        # A node keeps only its newest card.
        "journal": {e.id: e.content for e in node.log(all=True).emissions if e.kind != "card"},
    }
