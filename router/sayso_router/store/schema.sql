-- Format 1 of the router's tables. Ids and keys are raw bytes; times are milliseconds.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The newest row is in use. Older rows keep only what opens old mail.
CREATE TABLE keys (
    generation INTEGER PRIMARY KEY,
    node BLOB NOT NULL,
    signing_secret BLOB,
    root_signature BLOB NOT NULL,
    sealing_key BLOB NOT NULL,
    sealing_secret BLOB NOT NULL,
    retired INTEGER
);

-- The next slot of each stream that this node writes.
CREATE TABLE lanes (
    lane TEXT PRIMARY KEY,
    stream BLOB NOT NULL UNIQUE,
    seq INTEGER NOT NULL,
    head BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE streams (
    ref INTEGER PRIMARY KEY,
    node BLOB NOT NULL,
    key BLOB NOT NULL,
    id BLOB NOT NULL,
    pruned_seq INTEGER NOT NULL DEFAULT 0,
    UNIQUE (node, key, id)
);

CREATE TABLE journal (
    pos INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    chain BLOB NOT NULL,       -- A running hash of the ids up to here.
    kind TEXT NOT NULL,
    area TEXT,                 -- Null for an addressed emission.
    node BLOB NOT NULL,
    actor TEXT NOT NULL,
    session TEXT,
    stream INTEGER NOT NULL,   -- streams.ref
    seq INTEGER NOT NULL,
    time INTEGER NOT NULL,
    expires INTEGER,
    received INTEGER NOT NULL,
    here INTEGER NOT NULL,     -- Written on this node. Nothing received ever has it.
    via BLOB,                  -- The peer that brought it; null from a packet.
    standing INTEGER NOT NULL,
    erased INTEGER,            -- Since when it is erased.
    withdraws BLOB,            -- Ids, joined.
    envelope BLOB NOT NULL,
    body BLOB
);
CREATE INDEX journal_slot ON journal (stream, seq);
CREATE INDEX journal_expiring ON journal (expires) WHERE expires IS NOT NULL;
CREATE INDEX journal_hidden ON journal (erased) WHERE erased IS NOT NULL AND body IS NOT NULL;
CREATE INDEX journal_missing ON journal (area) WHERE erased IS NULL AND body IS NULL;
-- A store from release 1.0.0 lacks these until `Journal.add_indexes` has run. No query needs them.
CREATE INDEX IF NOT EXISTS journal_by_kind ON journal (kind, node, expires) WHERE expires IS NOT NULL;
CREATE INDEX IF NOT EXISTS journal_proposed_here ON journal (time) WHERE here AND kind = 'proposal';

-- A cursor may point at a row that has since been pruned.
CREATE TABLE pruned (pos INTEGER PRIMARY KEY, chain BLOB NOT NULL);

-- Rows whose standing or body changed after they were appended, for whoever follows the journal.
CREATE TABLE changes (number INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB NOT NULL);

CREATE TABLE revocation_parts (
    node BLOB NOT NULL,
    key BLOB NOT NULL,
    number INTEGER NOT NULL,
    set_id BLOB NOT NULL,
    parts INTEGER NOT NULL,
    part INTEGER NOT NULL,
    marks BLOB NOT NULL,
    PRIMARY KEY (node, key, number, set_id, parts, part, marks)
);
CREATE TABLE revoked (
    node BLOB NOT NULL, key BLOB NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (node, key)
) WITHOUT ROWID;
CREATE TABLE head_marks (
    node BLOB NOT NULL, key BLOB NOT NULL, mark BLOB NOT NULL, PRIMARY KEY (node, key, mark)
) WITHOUT ROWID;

-- `erasure` is the id of the request, or empty where the operator erased the body here only.
CREATE TABLE erasures (
    target BLOB NOT NULL, erasure BLOB NOT NULL, PRIMARY KEY (target, erasure)
) WITHOUT ROWID;

CREATE TABLE cards (
    node BLOB PRIMARY KEY, id BLOB NOT NULL, key BLOB NOT NULL, generation INTEGER NOT NULL,
    counter INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE nicknames (node BLOB PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE) WITHOUT ROWID;

CREATE TABLE links (
    peer BLOB PRIMARY KEY,
    read TEXT NOT NULL,        -- JSON lists, as are the endpoints.
    write TEXT NOT NULL,
    endpoints TEXT NOT NULL,
    rate INTEGER,
    created INTEGER NOT NULL,
    cursor BLOB,
    cursor_anchor BLOB,        -- Our own journal's tip when the cursor was kept.
    connected INTEGER NOT NULL DEFAULT 0,
    seen INTEGER,
    trouble TEXT
) WITHOUT ROWID;

-- How far a peer has been through the journal, under each list of read patterns that it has had.
-- It outlives the link, so that an erasure can say who already had the text.
CREATE TABLE reached (
    peer BLOB NOT NULL, read TEXT NOT NULL, pos INTEGER NOT NULL, PRIMARY KEY (peer, read)
) WITHOUT ROWID;

CREATE TABLE tickets (
    secret_hash BLOB PRIMARY KEY,
    read TEXT NOT NULL,
    write TEXT NOT NULL,
    expires INTEGER NOT NULL,
    joiner BLOB                -- Empty once its link has been removed.
) WITHOUT ROWID;

-- Items refused for the time being, to be wanted again. `links.put_off_by` gives the `peer` of those
-- that the peer refused.
CREATE TABLE postponed (peer BLOB NOT NULL, id BLOB NOT NULL, PRIMARY KEY (peer, id)) WITHOUT ROWID;

-- The latest refusals, for the operator.
CREATE TABLE refusals (
    number INTEGER PRIMARY KEY, time INTEGER NOT NULL, via BLOB, code TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE custody (
    number INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    recipient BLOB NOT NULL,
    via BLOB,                  -- The peer that brought it; null for our own and from a packet.
    retry INTEGER NOT NULL,    -- Our own mail, which stays until its receipt comes.
    hops INTEGER NOT NULL,     -- As it will be sent.
    attempt INTEGER NOT NULL,
    refusals INTEGER NOT NULL DEFAULT 0,
    due INTEGER NOT NULL,
    until INTEGER NOT NULL,
    seed BLOB NOT NULL,
    units INTEGER NOT NULL,
    envelope BLOB NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX custody_recipient ON custody (recipient, due);
CREATE INDEX custody_due ON custody (due);
CREATE INDEX custody_via ON custody (via, units);

-- `text` is null for mail that did not open, or was erased.
CREATE TABLE inbox (
    id BLOB PRIMARY KEY, to_actor TEXT, generation INTEGER NOT NULL, receipt BLOB, text TEXT
);
CREATE TABLE outbox (id BLOB PRIMARY KEY, recipient BLOB NOT NULL, to_actor TEXT, text TEXT);
CREATE TABLE receipts (
    mail BLOB NOT NULL, id BLOB NOT NULL UNIQUE, outcome TEXT NOT NULL, PRIMARY KEY (mail, id)
) WITHOUT ROWID;
-- Messages, and notices of failed mail, that an actor has acknowledged.
CREATE TABLE acknowledged (
    id BLOB NOT NULL, actor TEXT NOT NULL, PRIMARY KEY (id, actor)
) WITHOUT ROWID;
