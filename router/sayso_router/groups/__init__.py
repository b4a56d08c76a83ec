"""Groups in the router (spec/groups.md). `Router.groups` is a `coordinator.Groups`.

A node may be a follower, a keeper and a host at once. `Router.emit` seals whatever is written in a
followed group's areas, so no caller can forget to.

A sealed row is opened in place: its `kind` and `area` become the inner ones, and a copy of the
content is stored beside the body. The node's features therefore treat a group like any other area,
and only have to ask whether a row is `vouched` for. Links, packets, withdrawals and erasures go by
the envelope instead, through `store/columns.py` and `Entry.wire_area`. The column `body` stays
sealed, so a query that forgets this can misroute a row, but cannot leak it. No signature covers the
opened columns, so `audit.py` opens each body again to check them, and a salvage drops them.

A newcomer gets the history first and its keys last. Opening that history is long work, and the
projection takes one step of it before each step of its own.
"""
