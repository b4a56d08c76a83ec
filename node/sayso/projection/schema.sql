-- `pos`, `proposal`, `evidence` and `adjudication` are positions in the journal, unless they are blobs.
-- No column may be named like a table: see `tables.py`.

CREATE TABLE belief_keys (
    ref INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    area TEXT NOT NULL,
    spelling INTEGER NOT NULL, -- Checksums of subject and predicate, however they are spelled.
    recheck INTEGER,           -- When some support next starts or stops counting.
    passed INTEGER,            -- When some last did, in case the clock is set back.
    by_value INTEGER,          -- 1 if each of its values can be folded alone, and 0 if known not to.
    UNIQUE (subject, predicate, area)
);
CREATE INDEX belief_keys_spelling ON belief_keys (spelling);
CREATE INDEX belief_keys_recheck ON belief_keys (recheck) WHERE recheck IS NOT NULL;
CREATE INDEX belief_keys_passed ON belief_keys (passed) WHERE passed IS NOT NULL;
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
    start INTEGER NOT NULL,    -- When it says that it starts to hold, or else when it was stated.
    thread INTEGER             -- For a note, a checksum of the session or file that it is from.
);
CREATE INDEX claims_key ON claims (key, live, value, author);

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
CREATE INDEX decisions_adjudication ON decisions (adjudication);
-- Those that a later one has replaced, for when that is undone.
CREATE TABLE overruled (
    proposal BLOB NOT NULL, adjudication INTEGER NOT NULL, decision TEXT NOT NULL,
    rule TEXT NOT NULL, PRIMARY KEY (proposal, adjudication)
) WITHOUT ROWID;

-- The verdict in force on each live proposal.
CREATE TABLE verdicts (
    proposal INTEGER PRIMARY KEY,
    decision TEXT NOT NULL,
    rule TEXT NOT NULL,
    support TEXT NOT NULL,     -- JSON, as recorded in the adjudication.
    backing TEXT,              -- JSON, as the fold takes it.
    adjudication INTEGER NOT NULL,
    recheck INTEGER,           -- When a claim behind it stops being dated in the future.
    passed INTEGER             -- When one last did, in case the clock is set back.
);
CREATE INDEX verdicts_deferred ON verdicts (proposal) WHERE decision = 'defer';
CREATE INDEX verdicts_rejected ON verdicts (proposal) WHERE decision = 'reject';
CREATE INDEX verdicts_recheck ON verdicts (recheck) WHERE recheck IS NOT NULL;
CREATE INDEX verdicts_passed ON verdicts (passed) WHERE passed IS NOT NULL;

-- The claims that are waiting to be judged again. `key` and `value` are as in `claims`.
CREATE TABLE stale (
    key INTEGER NOT NULL, value INTEGER NOT NULL, pos INTEGER NOT NULL,
    PRIMARY KEY (key, value, pos)
) WITHOUT ROWID;

CREATE TABLE totals (
    counted TEXT NOT NULL, area TEXT NOT NULL, total INTEGER NOT NULL, PRIMARY KEY (counted, area)
) WITHOUT ROWID;

-- The observations of accepted notes that challenge others, or cite files. `value` is their own.
CREATE TABLE challenges (
    proposal INTEGER NOT NULL, observation INTEGER NOT NULL, target BLOB NOT NULL,
    value INTEGER NOT NULL,    -- After the key, or the quick_check of SQLite 3.40 reports damage.
    PRIMARY KEY (proposal, observation, target)
) WITHOUT ROWID;
CREATE TABLE citing_notes (
    proposal INTEGER NOT NULL, observation INTEGER NOT NULL,
    path INTEGER NOT NULL,     -- A checksum.
    value INTEGER NOT NULL,
    PRIMARY KEY (proposal, observation, path)
) WITHOUT ROWID;
CREATE INDEX citing_notes_path ON citing_notes (path);
CREATE INDEX citing_notes_value ON citing_notes (value);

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
    ref INTEGER PRIMARY KEY AUTOINCREMENT,  -- Never used again, so that `vectors` can follow it.
    key INTEGER NOT NULL,
    place BLOB NOT NULL,       -- Orders the values of a key that holds many.
    contested INTEGER NOT NULL,
    disputed INTEGER NOT NULL, -- It is believed, and some voice backs another value.
    pos INTEGER NOT NULL,      -- Its newest support.
    value INTEGER,             -- As in `claims`, if the key holds many.
    start INTEGER,             -- These two are as in `claims`, if it is a note.
    thread INTEGER,
    listed_in TEXT,            -- Its key's area, unless it is one of the team's records.
    folded TEXT NOT NULL       -- JSON.
);
CREATE INDEX beliefs_listed ON beliefs (listed_in, pos) WHERE listed_in NOT NULL;
CREATE INDEX beliefs_pos ON beliefs (pos);
CREATE INDEX beliefs_value ON beliefs (key, value) WHERE value NOT NULL;
CREATE INDEX beliefs_start ON beliefs (start) WHERE start NOT NULL;
CREATE INDEX beliefs_thread ON beliefs (thread, pos) WHERE thread NOT NULL;
CREATE INDEX beliefs_key ON beliefs (key, place, contested);
CREATE INDEX beliefs_contested ON beliefs (key) WHERE contested;
CREATE INDEX beliefs_disputed ON beliefs (key) WHERE disputed;

-- The rowid is beliefs.ref. Marks count as letters, or words in Indic scripts would fall apart.
CREATE VIRTUAL TABLE search USING fts5 (
    about, says, columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
);

-- What the embedding model made of each passage of the claim at `pos`. It is slow to compute, so
-- this one table outlives a rebuild. No belief up to `vectors_done.ref` is without its vectors.
CREATE TABLE IF NOT EXISTS vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pos INTEGER NOT NULL,
    passage INTEGER NOT NULL,
    area TEXT NOT NULL,
    is_note INTEGER NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (pos, passage)
);
CREATE TABLE vectors_done (ref INTEGER NOT NULL);
INSERT INTO vectors_done VALUES (0);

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
