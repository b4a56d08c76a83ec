"""The router's tables. Each module owns some of them, and callers open the transactions.

The home holds:

    sayso.db, -wal, -shm    everything that is not listed below, including the signing key
    root.key                the root key, until the operator moves it away
    database                in place of sayso.db, the name of a hub's PostgreSQL database
    tokens/                 hashes of HTTP tokens, kept apart so that a restore revives none
    sessions/               which session each agent's process is in
    serve.lock, work.lock   held while a server runs, and while long work does
    replaced-*/             a store that was displaced by a restore, a repair or a change of format
    unfinished-backup/      the copy before a change of format, while it is being made

The table `settings` holds, as JSON, whatever is neither signed nor sent. That includes the URLs at
which peers are dialled, because release 1.0 would fail on a URL in the table `links`.

Formats: `schema.sql` is format 1, and `format2.sql` adds to it. The number is checked at every
write, so an older program never writes to a newer file. The journal's columns differ between the
two, so take them from `columns.py`. In format 2 a hub packs the envelopes that it receives, so read
that column through `Columns.envelope` and `templates.whole`.

Drivers: `db.py` has the interface, and `sqlite.py` and `postgres.py` implement it. Both run the
same SQL, and `dialect.py` rewrites very little of it. So write TRUE for 1, `Queries.put` for
REPLACE and `ALL_ROWS` for LIMIT -1, name each subquery, and use ORDER BY wherever order matters.
A new table or column also goes into `postgres.sql`. Code that needs a file calls `file_of(db)`.
When a connection to PostgreSQL is lost, the database may have gone back to an earlier state.
`Database.session` then goes up, which fails every link and drops every cache, because a peer's
cursor is checked only when it connects.
"""
