-- What format 2 adds to schema.sql. A store gets it as a hub, or for its first group.
-- Here, as in a group's records, nodes, epochs and invitations are named in hex.

-- Once a sealed row is open, its `kind` and `area` are the inner ones. Its `body` stays sealed.
ALTER TABLE journal ADD COLUMN group_area TEXT;  -- The envelope's area.
ALTER TABLE journal ADD COLUMN vouched INTEGER;  -- The group makes its author a voice.
ALTER TABLE journal ADD COLUMN opened BLOB;      -- The salt and the inner content.
CREATE INDEX journal_records ON journal (area) WHERE kind LIKE 'group-%';

-- With this, `journal.envelope` may hold only what is the row's own: see wire/templates.py.
ALTER TABLE streams ADD COLUMN template BLOB;

-- `value` is what the operator chose, which the journal has too. `progress` is what came of it.
CREATE TABLE followed (
    area TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    value TEXT NOT NULL,
    progress TEXT NOT NULL,
    epoch TEXT,                -- The one to seal with. Null while this node may not seal.
    open_after INTEGER         -- Past this position there may be rows that can be opened.
) WITHOUT ROWID;
CREATE TABLE hosted (area TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE epochs (
    area TEXT NOT NULL, name TEXT NOT NULL, key BLOB NOT NULL, PRIMARY KEY (area, name)
) WITHOUT ROWID;

-- The lists, removals and requests that have been read. `subject` is a list's epoch.
CREATE TABLE group_records (
    pos INTEGER PRIMARY KEY, area TEXT NOT NULL, kind TEXT NOT NULL, author TEXT NOT NULL,
    generation INTEGER NOT NULL, counter INTEGER NOT NULL, subject TEXT
);
CREATE INDEX group_records_in_order ON group_records (area, kind, author, generation, counter);

-- The names, joined, of the epochs that each sender has sealed to each sealing key.
CREATE TABLE epochs_sent (
    area TEXT NOT NULL, sender TEXT NOT NULL, seal TEXT NOT NULL, names TEXT NOT NULL,
    PRIMARY KEY (area, sender, seal)
) WITHOUT ROWID;

-- The nodes that a group vouches for. A leaver has `heads`, joined, and a member has none.
CREATE TABLE group_voices (
    area TEXT NOT NULL, node BLOB NOT NULL, heads TEXT, PRIMARY KEY (area, node)
) WITHOUT ROWID;
-- The emissions of leavers that are kept. Some may have yet to arrive.
CREATE TABLE group_kept (
    area TEXT NOT NULL, node BLOB NOT NULL, id BLOB NOT NULL, PRIMARY KEY (area, node, id)
) WITHOUT ROWID;

-- With `farewell`, the ids of removals, the link does not carry the group, and lasts `until` then.
CREATE TABLE group_links (
    peer BLOB NOT NULL, area TEXT NOT NULL, farewell BLOB, until INTEGER, PRIMARY KEY (peer, area)
) WITHOUT ROWID;
-- For a link that a group has a part in, the patterns that the operator gave it, if any.
CREATE TABLE own_grants (peer BLOB PRIMARY KEY, read TEXT NOT NULL, write TEXT NOT NULL) WITHOUT ROWID;

-- Those rows of `tickets` whose user gets a group hosted. `name` may be a group area.
CREATE TABLE hosting_tickets (
    secret_hash BLOB PRIMARY KEY, name TEXT NOT NULL, cap INTEGER NOT NULL
) WITHOUT ROWID;
-- The invitations that a hub has seen. `joiner` gets a `-` in front once the list has closed a used one.
CREATE TABLE invitations (
    area TEXT NOT NULL, hash TEXT NOT NULL, expires INTEGER NOT NULL, joiner TEXT,
    PRIMARY KEY (area, hash)
) WITHOUT ROWID;
