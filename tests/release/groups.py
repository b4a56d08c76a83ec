"""A node with a part in three groups, for the sample of a format and for the tests of damage."""

from datetime import timedelta

from tests.support import held, until

ANYWHERE = "127.0.0.1:0"


def admit(keeper, name, joiner, **options):
    """The group's hub has to be serving. Returns what `join` did."""
    joined = joiner.join(keeper.group_invite(name).ticket, wait=timedelta(0), **options)
    keeper.sync()
    joiner.sync()
    return joined


def join_groups(home, bea, cid, dot):
    """`home` keeps acme, hosts Bea's club, and follows Dot's guild under review.

    Cid has been removed from the first two, and has yet to hear of it. In the guild he has no
    voice. Afterwards `home` has no address to dial, and the others must not dial theirs.
    """
    with dot.serving(listen=ANYWHERE):
        dot.group_create("guild")
        dot.claim("guild hall", "state", "open", area="guild")
        admit(dot, "guild", home, review=True)
        admit(dot, "guild", cid)
        cid.claim("guild hall", "owner", "cid", area="guild")
        cid.sync()
        home.claim("guild hall", "seats", 40, area="guild.rooms")
        home.sync()
    for each in (home, cid):
        each.link_set(dot.id, endpoints=["none"])
    with home.serving(listen=ANYWHERE):
        home.group_create("acme")
        home.claim("shop", "port", 5433, area="acme.shop")
        bea.join(home.invite(areas=["lobby"]).ticket, areas=["lobby"])
        bea.group_create("club", hub=home.invite(group="club", members=9).ticket)
        for keeper, name, joiner in ((home, "acme", bea), (home, "acme", cid), (bea, "club", cid)):
            admit(keeper, name, joiner)
        cid.claim("shop", "owner", "cid", area="acme.shop")
        cid.claim("pool", "state", "cold", area="club")
        cid.sync()
        bea.claim("shop", "state", "open", area="acme.shop")
        bea.erase(bea.claim("shop", "pin", "never sent", area="acme.shop").proposal)
        slip = bea.claim("shop", "code", "hidden for now", area="acme.shop").proposal
        bea.sync()
        bea.erase(slip)
        bea.group_remove("club", cid.id)
        bea.group_invite("club")
        home.group_remove("acme", cid.id)
        home.erase(home.claim("shop", "password", "erased here", area="acme.shop").proposal)
        home.retract(home.claim("shop", "floor", 2, area="acme.shop").proposal)
        home.claim("shop", "region", "north", area="acme.shop")
        home.invite(group="spare")
        home.group_invite("acme")
        bea.sync()
        until(lambda: len(held(home, "shop")) == 4, "the members' claims")
