"""Faults in liveness, trust, the policy and the fold."""

import json
import unicodedata

from sayso.projection.contents import open_entry
from sayso.rules.claims import Observation, Support, Verdict
from sayso.rules.trust import Voice, node_voice
from tests.conformance.mutants.patching import mutant, returning

JUDGE, REGARD = "sayso.rules.policy:judge", "sayso.rules.trust:Trust.of_author"
FOLD, BACKING = "sayso.rules.fold:fold", "sayso.rules.fold:backing"
LIVE = "sayso.projection.index:ClaimEntry.live"


@mutant("CLAIM-1", "sayso.rules.claims:observation_content")
def writes_confidence_as_a_fraction(real, *arguments, **options):
    return real(*arguments, **options) | {"confidence": 0.9}


@mutant("CLAIM-2", "sayso.rules.claims:value_text")
def takes_true_for_one(real, value):
    return real(int(value) if isinstance(value, bool) else value)


@mutant("CLAIM-2", "sayso.rules.claims:Statement.read")
def normalises_unicode(real, *arguments):
    said = real(*arguments)
    return said._replace(subject=unicodedata.normalize("NFC", said.subject))


@mutant("CLAIM-3", LIVE)
def ignores_withdrawals(real, record):
    return real(record._replace(withdrawn=False))


@mutant("CLAIM-4", "sayso.projection.index:Index.update")
def withdraws_only_by_claims_and_retractions(real, index, entries, *arguments, **options):
    known = ("observation", "proposal", "retraction")
    entries = [it if it.kind in known else it._replace(joined_withdraws=None) for it in entries]
    return real(index, entries, *arguments, **options)


@mutant("CLAIM-5", "sayso.projection.index:Index.records")
def lets_anyone_withdraw(real, index, *arguments, **options):
    named = index._db.column("SELECT target FROM withdrawals")
    records = real(index, *arguments, **options)
    return [it._replace(withdrawn=it.entry.id in named) for it in records]


@mutant("CLAIM-6", LIVE)
def believes_a_revoked_key(real, record):
    return real(record._replace(entry=record.entry._replace(standing=True)))


@mutant("POL-1", "sayso.rules.trust:_specificity")
def prefers_the_widest_entry(real, entry):
    return [-it if isinstance(it, int) else it for it in real(entry)]


@mutant("POL-1", "sayso_router.wire.names:matches")
def trusts_in_every_area(real, pattern, area):
    return True


@mutant("POL-2", "sayso.projection.config:Config.trust")
def trusts_whoever_is_linked(real, config, *arguments, **options):
    trust = real(config, *arguments, **options)
    own = next(it for it in trust.entries if it.node == config._router.node)
    peers = [own._replace(node=it) for it in config._router.links.peers()]
    return type(trust)([*trust.entries, *peers])


@mutant("POL-3", "sayso.projection.config:Config.apply")
def obeys_a_received_adjudication(real, config, entries, *arguments, **options):
    ours = {"here": True, "area": "local.decisions"}
    entries = [
        it._replace(**ours) if it.kind == "adjudication" and not it.here else it for it in entries
    ]
    return real(config, entries, *arguments, **options)


@mutant("POL-4", REGARD)
def takes_the_blocked_for_strangers(real, *arguments, **options):
    regard = real(*arguments, **options)
    return "stranger" if regard == "blocked" else regard


@mutant("POL-5", "sayso.projection.decisions:Decisions.on")
def heeds_no_rejection(real, *arguments, **options):
    return {k: it for k, it in real(*arguments, **options).items() if it.decision == "accept"}


@mutant("POL-6", REGARD)
def believes_on_receipt(real, trust, author, *arguments, **options):
    regard = real(trust, author, *arguments, **options)
    return Voice(node_voice(author.node), 1) if regard == "stranger" else regard


@mutant("POL-7", JUDGE)
def believes_the_future(real, proposal, *arguments, **options):
    return real(proposal._replace(time=0), *arguments, **options)


@mutant("POL-8", JUDGE)
def does_not_wait_for_evidence(real, proposal, evidence, *arguments, **options):
    held = ["void" if it == "missing" else it for it in evidence]
    return real(proposal, held, *arguments, **options)


@mutant("POL-9", JUDGE)
def counts_an_echo(real, proposal, evidence, trust, *arguments, **options):
    verdict = real(proposal, evidence, trust, *arguments, **options)
    if verdict.rule != "witnessed":
        return verdict
    proposer = Support(*trust.of_author(proposal.author, proposal.area)[:2])
    return verdict._replace(support=(*verdict.support, proposer))


@mutant("POL-10", JUDGE)
def launders_a_strangers_word(real, proposal, evidence, *arguments, **options):
    as_its_own = [
        it._replace(author=proposal.author) if isinstance(it, Observation) else it
        for it in evidence
    ]
    return real(proposal, as_its_own, *arguments, **options)


@mutant("POL-11", JUDGE)
def keeps_a_conclusion_without_grounds(real, proposal, evidence, trust, *arguments, **options):
    verdict = real(proposal, evidence, trust, *arguments, **options)
    if verdict.rule != "evidence-void":
        return verdict
    proposer = Support(*trust.of_author(proposal.author, proposal.area)[:2])
    return Verdict("accept", "concluded", (proposer,))


returning(
    "never-revises-for-trust",
    "POL-13",
    "sayso.projection.stale:StaleClaims.affected",
    set(),
)
returning("ignores-validity-times", "FOLD-1", "sayso.rules.fold:Backing.holds", True)


@mutant("FOLD-2", BACKING)
def counts_every_repeat(real, proposal, *arguments, **options):
    backing = real(proposal, *arguments, **options)
    return backing._replace(voice=f"{backing.voice} {proposal.id.hex()}")


@mutant("FOLD-3", FOLD)
def lets_one_voice_make_it_many(real, backings, *arguments, **options):
    backings = list(backings)
    many = any(it.many for it in backings)
    return real([it._replace(many=many) for it in backings], *arguments, **options)


@mutant("FOLD-4", BACKING)
def weighs_all_voices_alike(real, *arguments, **options):
    return real(*arguments, **options)._replace(weight=1)


@mutant("FOLD-4", FOLD)
def hides_dissent(real, *arguments, **options):
    return [it._replace(dissent=()) if it.winner else it for it in real(*arguments, **options)]


@mutant("FOLD-5", FOLD)
def lets_the_newest_timestamp_win(real, *arguments, **options):
    def settled(belief):
        newest, *rest = sorted(belief.dissent, key=lambda it: -it.time)
        return belief._replace(winner=newest, dissent=rest)

    return [it if it.winner else settled(it) for it in real(*arguments, **options)]


@mutant("FOLD-6", "sayso.projection.index:Index._key_refs")
def mixes_areas(real, index, keys):
    def mixed(area, *rest):
        return real(index, [(next(iter(index.keys(*rest)), area), *rest)]).popitem()[1]

    return {key: mixed(*key) for key in keys}


@mutant("FOLD-7", "sayso.rules.fold:digest")
def sorts_keys_as_utf_16(real, beliefs):
    return real(sorted(beliefs, key=lambda it: [text.encode("utf-16-be") for text in it[0]]))


@mutant("FOLD-7", "sayso.rules.fold:digest_row")
def sorts_dissent_as_json(real, *arguments, **options):
    *row, dissent = real(*arguments, **options)
    return [*row, sorted(dissent, key=json.dumps)]


returning(
    "needs-evidence-to-come-first",
    "FOLD-8",
    "sayso.projection.verdicts:Verdicts.depending_on",
    set(),
)


@mutant("NOTE-1", "sayso.projection.index:Index.records")
def lets_a_challenge_withdraw(real, index, *arguments, **options):
    records = real(index, *arguments, **options)
    contents = [open_entry(it.entry).content for it in records if it.claim]
    named = str([it.get("challenges") for it in contents])
    return [it._replace(withdrawn=it.withdrawn or it.entry.id.hex() in named) for it in records]


@mutant("NOTE-1", "sayso_router.wire.bodies:validate")
def drops_a_note_with_a_malformed_field(real, schema, content):
    if schema == "observation":
        real("annotations", content)
    return real(schema, content)
