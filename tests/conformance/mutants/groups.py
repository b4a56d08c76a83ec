"""Faults in following, keeping and hosting groups."""

import base64
import copy

from sayso_router.errors import SaysoError
from sayso_router.store.links import Areas
from sayso_router.wire.emission import CONTROL_KINDS
from tests.conformance.mutants.patching import miscalling, mutant, overlooking, returning, setting

ROSTER = "sayso_router.group_rules.roster"
KEEPER = "sayso_router.group_rules.keeper"
FOLLOWER = "sayso_router.groups.follower"
ACTS = "sayso_router.groups.acts:GroupActs"
HOST = "sayso_router.groups.host:Host"
ROWS = "sayso_router.store.sealed_rows:SealedRows"
LINKS = "sayso_router.store.group_links:GroupLinks"
BODIES = "sayso_router.wire.sealed_bodies"
TRUST = "sayso.rules.trust:Trust.of_author"

# Names and members

setting("reserves-no-name", "GRP-1", "sayso_router.wire.groups:_RESERVED", ())


@mutant("GRP-2", f"{ACTS}.check_invitation")
def follows_any_keeper(real, acts, invitation, **options):
    real(acts, invitation, new_keeper=True)


@mutant("GRP-3", f"{ROSTER}:Roster.__init__")
def lets_a_list_forget_a_removal(real, roster, keeper, best, read, **more):
    real(roster, keeper, best, [it for it in read if best and it.mark in best.said.marks])


@mutant("GRP-3", f"{ROWS}.vouch_for")
def believes_all_that_a_leaver_says(real, rows, area, voices):
    real(rows, area, dict.fromkeys(voices))


@mutant("GRP-3", f"{ROSTER}:Roster.__init__")
def lets_a_thiefs_removal_stand(real, roster, keeper, best, read, **more):
    real(roster, keeper, best, [it._replace(standing=True) for it in read])


setting("erases-records", "GRP-4", "sayso_router.store.erasures:UNERASABLE_KINDS", CONTROL_KINDS)


@mutant("GRP-5", TRUST)
def puts_the_group_before_a_block(real, trust, author, area, pos=None, vouched=False):
    return real(type(trust)([]) if vouched else trust, author, area, pos, vouched)


_VOUCHED_FOR = set()


@mutant("GRP-6", TRUST)
def trusts_a_member_in_the_clear(real, trust, author, area, pos=None, vouched=False):
    if vouched:
        _VOUCHED_FOR.add(author.node)
    return real(trust, author, area, pos, author.node in _VOUCHED_FOR)


returning("reviews-nobody", "GRP-7", f"{FOLLOWER}:counts", True)

# Sealing


@mutant("GRP-8", f"{ROWS}.sealing")
def seals_only_the_top_area(real, rows, area):
    found = real(rows, area)
    return found if found and area in (found.name, found.area) else None


@mutant("GRP-9", f"{ROSTER}:Roster.is_current")
def seals_after_a_removal(real, roster):
    return bool(roster.best and not roster.best.is_key_revoked)


@mutant("GRP-9", f"{FOLLOWER}:_obstacle")
def seals_after_asking_to_leave(real, *arguments):
    return None if (obstacle := real(*arguments)) == "leaving" else obstacle


@mutant("GRP-10", f"{ROWS}.open_again")
def opens_only_on_arrival(real, rows, area, after=0):
    if after:
        real(rows, area, after)


@mutant("GRP-11", f"{BODIES}:unseal")
def opens_a_body_at_any_seq(real, body, place, *rest, **options):
    return real(body, place, *rest, **options) or real(
        body, place._replace(seq=1), *rest, **options
    )


@mutant("GRP-11", f"{BODIES}:_is_allowed")
def opens_into_any_area(real, area, kind, group, expires):
    return real(area, kind, area.partition(".")[0], expires)


@mutant("GRP-11", "sayso_router.wire.bodies:from_base64url")
def overlooks_spare_bits(real, text):
    return base64.urlsafe_b64decode(text + "==")


@mutant("GRP-11", f"{BODIES}:_is_allowed")
def opens_a_sealed_erasure(real, area, kind, group, expires):
    return real(area, "observation" if kind == "erasure" else kind, group, expires)


@mutant("GRP-12", "sayso_router.store.journal:Entry.wire_area")
def withdraws_by_the_inner_area(real, entry):
    return entry.area


@mutant("GRP-13", "sayso.projection.index:is_held_as_evidence")
def takes_clear_evidence_for_sealed(real, cited, proposal):
    return real(cited, proposal) or (cited.area == proposal.area and cited.expires is None)


# Epochs


@mutant("GRP-14", f"{FOLLOWER}:Follower.take_keys")
def takes_keys_only_from_the_keeper(real, follower, area, record):
    is_keepers = record.node.hex() == follower.table.following(area).keeper
    return is_keepers and real(follower, area, record)


@mutant("GRP-15", f"{ROSTER}:epochs_owed")
def sends_keys_below_the_floor(real, roster, *arguments):
    lowered = copy.copy(roster)
    lowered.members = dict.fromkeys(roster.members, 1)
    return real(lowered, *arguments)


@mutant("GRP-15", f"{ROSTER}:Roster.__init__")
def sends_keys_to_a_listed_leaver(real, roster, keeper, best, read, **more):
    real(roster, keeper, best, read, **more)
    roster.members = dict(best.said.members if best else {})


@mutant("GRP-15", f"{ROSTER}:Roster.is_current")
def sends_keys_under_an_outdated_list(real, roster):
    return roster.best is not None


@mutant("GRP-16", f"{ROSTER}:allows_sending")
def sends_keys_ahead_of_a_removal(real, epoch, lists, read_marks):
    return any(real(epoch, [it], it.said.marks) for it in lists)


@mutant("GRP-16", f"{ROSTER}:allows_sending")
def checks_no_proof_of_a_list(real, epoch, lists, read_marks):
    return any(it.said.marks <= read_marks for it in lists)


@mutant("GRP-17", f"{ROSTER}:epochs_owed", silent=True)
def sends_no_history(real, roster, me, cards, held, *rest):
    return real(roster, me, cards, [it for it in held if it == roster.best.said.epoch], *rest)


# Joining and keeping

miscalling(
    "miscalls-a-bad-invitation",
    "GRP-18",
    "sayso_router.wire.tickets:Invitation.read",
    "bad-ticket",
    "bad-group",
)


@mutant("GRP-19", f"{ACTS}.join")
def opens_every_area_to_the_hub(real, acts, invitation, **options):
    following, router = real(acts, invitation, **options), acts._router
    with router.db.writing():
        router.links.put(invitation.ticket.node, Areas(("*",), (following.area,)), router.now())
    return following


@mutant("GRP-19", "sayso.features.links.joining:show_secret")
def gives_up_on_a_plain_hub(real, *arguments, **options):
    if not real(*arguments, **options):
        raise SaysoError("bad-ticket", "the hub does not know this invitation")
    return True


returning("checks-no-proof-of-a-request", "GRP-20", f"{KEEPER}:_is_proven", True)


@mutant("GRP-20", f"{KEEPER}:draft")
def admits_by_an_expired_invitation(real, *arguments):
    return real(*arguments[:-1], 0)


@mutant("GRP-21", f"{KEEPER}:draft")
def readmits_by_an_old_invitation(real, area, roster, earlier, offers, *rest):
    newest = {name: it._replace(pos=2**40) for name, it in offers.items()}
    return real(area, roster, earlier, newest, *rest)


@mutant("GRP-22", f"{ROSTER}:heads_of")
def keeps_one_head(real, emissions):
    return real(emissions)[-1:]


returning("lets-nobody-leave", "GRP-22", f"{KEEPER}:asking_to_leave", [], silent=True)
returning("keeps-the-epoch-after-a-removal", "GRP-23", f"{KEEPER}:needs_new_epoch", False)


@mutant("GRP-24", f"{KEEPER}:floor")
def leaves_the_floor_at_a_revoked_key(real, so_far, card, revoked):
    return real(so_far, card, ())


@mutant("GRP-24", f"{KEEPER}:floor")
def lets_a_floor_fall(real, so_far, card, revoked):
    return real(1, card, revoked)


@mutant("GRP-25", "sayso_router.groups.coordinator:Groups._read_keepers")
def does_not_notice_a_restore(real, groups, area, record, here):
    return real(groups, area, record, True)


# Hosting


@mutant("GRP-27", "sayso_router.group_rules.hub:granted")
def hosts_beyond_the_cap(real, roster, joiners, so_far, cap, now):
    return real(roster, joiners, so_far, 500, now)


@mutant("GRP-27", "sayso_router.group_rules.hub:granted")
def lets_a_newcomer_displace_a_member(real, roster, joiners, so_far, *rest):
    return real(roster, joiners, (), *rest)


overlooking("takes-an-invitation-twice", "GRP-28", f"{HOST}._let_in", "ticket-used")
miscalling("miscalls-a-full-group", "GRP-28", f"{HOST}._let_in", "group-full", "ticket-used")


@mutant("GRP-29", f"{LINKS}.remove")
def ends_the_operators_link(real, links, peer, area, now):
    real(links, peer, area, now)
    links._links.put(peer, None, now)


returning("never-takes-a-grant-back", "GRP-29", f"{LINKS}.remove", None, silent=True)
returning("tells-a-leaver-nothing", "GRP-30", f"{HOST}.farewell", None)


@mutant("GRP-30", f"{HOST}.farewell")
def tells_a_leaver_of_every_removal(real, host, roster, peer):
    found = real(host, roster, peer)
    return found and found._replace(removals=[it.id for it in roster.removals])


@mutant("GRP-31", "sayso_router.rekey:heads_under")
def lists_only_the_ends_of_streams(real, router, node, key, keep):
    heads = router.journal.entries_for(real(router, node, key, keep))
    return [it.id for it in heads if it.kind != "group-removal"]
