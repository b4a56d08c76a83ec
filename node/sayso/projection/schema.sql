-- `pos`, `proposal`, `evidence` and `adjudication` are positions in the journal, unless they are blobs.

CREATE TABLE belief_keys (
    ref INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    area TEXT NOT NULL,
    recheck INTEGER,           -- When some support next starts or stops counting.
    UNIQUE (subject, predicate, area)
);
CREATE INDEX belief_keys_recheck ON belief_keys (recheck) WHERE recheck IS NOT NULL;
CREATE INDEX belief_keys_correcting ON belief_keys (ref)
    WHERE predicate IN ('same_as', 'distinct_from');
CREATE INDEX belief_keys_reserved ON belief_keys (ref) WHERE predicate GLOB 'sayso.*';

-- Every observation and proposal that can be read, live or not.
CREATE TABLE claims (
    pos INTEGER PRIMARY KEY,
    key INTEGER NOT NULL,
    live INTEGER NOT NULL,
    author INTEGER NOT NULL,   -- A checksum of node and actor, to find one's own among many.
    value INTEGER NOT NULL,    -- A checksum of the value, to find one note among many.
    start INTEGER NOT NULL     -- When it says that it starts to hold, or else when it was stated.
);
CREATE INDEX claims_key ON claims (key, live, author, value);

CREATE TABLE withdrawals (
    target BLOB NOT NULL, pos INTEGER NOT NULL, PRIMARY KEY (target, pos)
) WITHOUT ROWID;

-- Whom to judge again when evidence changes, and when it arrives.
CREATE TABLE citations (
    evidence INTEGER NOT NULL, proposal INTEGER NOT NULL, PRIMARY KEY (evidence, proposal)
) WITHOUT ROWID;
CREATE TABLE awaited (
    id BLOB NOT NULL, proposal INTEGER NOT NULL, PRIMARY KEY (id, proposal)
) WITHOUT ROWID;

-- An entry with no weight blocks. The empty actor stands for the whole node.
CREATE TABLE trust (
    node BLOB NOT NULL,
    actor TEXT NOT NULL,
    pattern TEXT NOT NULL,
    weight INTEGER,
    voice TEXT,
    each_actor INTEGER NOT NULL,
    after INTEGER NOT NULL,    -- Above 0 for a block that applies only after this position.
    PRIMARY KEY (node, actor, pattern, after)
);

CREATE TABLE policy_items (
    id TEXT NOT NULL, since INTEGER NOT NULL, until INTEGER, text TEXT NOT NULL
);
CREATE UNIQUE INDEX policy_items_in_force ON policy_items (id) WHERE until IS NULL;
-- These two have one row, or none while there is no local policy, or nothing is merged.
CREATE TABLE policy_hash (hash BLOB NOT NULL);
CREATE TABLE merges (stamp BLOB NOT NULL, namings TEXT NOT NULL);

CREATE TABLE published_areas (pattern TEXT PRIMARY KEY) WITHOUT ROWID;

-- Verdicts that the policy cannot compute again.
CREATE TABLE decisions (
    proposal BLOB PRIMARY KEY, decision TEXT NOT NULL, rule TEXT NOT NULL,
    adjudication INTEGER NOT NULL
) WITHOUT ROWID;

-- The verdict in force on each live proposal.
CREATE TABLE verdicts (
    proposal INTEGER PRIMARY KEY,
    decision TEXT NOT NULL,
    rule TEXT NOT NULL,
    support TEXT NOT NULL,     -- JSON, as recorded in the adjudication.
    backing TEXT,              -- JSON, as the fold takes it.
    adjudication INTEGER NOT NULL,
    recheck INTEGER
);
CREATE INDEX verdicts_deferred ON verdicts (proposal) WHERE decision = 'defer';
CREATE INDEX verdicts_recheck ON verdicts (recheck) WHERE recheck IS NOT NULL;

-- Acceptances that are no longer in force, with the adjudications that began and ended them.
CREATE TABLE former_verdicts (
    proposal INTEGER NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL,
    rule TEXT NOT NULL,
    support TEXT NOT NULL,
    lapsed INTEGER NOT NULL,   -- It ended because the proposal stopped being live.
    PRIMARY KEY (proposal, since)
) WITHOUT ROWID;

-- Accepted proposals whose value has fewer voices than a rule asks for.
CREATE TABLE short_of_voices (
    key INTEGER NOT NULL, proposal INTEGER NOT NULL, PRIMARY KEY (key, proposal)
) WITHOUT ROWID;

CREATE TABLE beliefs (
    ref INTEGER PRIMARY KEY,
    key INTEGER NOT NULL,
    place BLOB NOT NULL,       -- Orders the values of a key that holds many.
    contested INTEGER NOT NULL,
    folded TEXT NOT NULL       -- JSON.
);
CREATE INDEX beliefs_key ON beliefs (key, place, contested);
CREATE INDEX beliefs_contested ON beliefs (key) WHERE contested;

-- The rowid is beliefs.ref. Marks count as letters, or words in Indic scripts would fall apart.
CREATE VIRTUAL TABLE search USING fts5 (
    about, says, columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
);

-- The latest change to the beliefs of each key, for those who watch.
CREATE TABLE feed (number INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL UNIQUE);
-- A new epoch tells watchers to read everything again: after a rebuild, or when a key is erased.
CREATE TABLE feed_epoch (epoch BLOB NOT NULL);
INSERT INTO feed_epoch VALUES (randomblob(8));
CREATE TRIGGER feed_forgets AFTER DELETE ON belief_keys
WHEN EXISTS (SELECT 1 FROM feed WHERE key = old.ref) BEGIN
    DELETE FROM feed WHERE key = old.ref;
    UPDATE feed_epoch SET epoch = randomblob(8);
END;
