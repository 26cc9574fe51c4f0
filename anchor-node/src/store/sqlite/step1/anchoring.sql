-- Each place where the log is or was registered. One per chain is current. `state` is the anchorer's,
-- as JSON; `requested` and `requested_at` are how `peaklog anchor` asks the process that holds the lock.
CREATE TABLE registrations (
    log_id       BLOB PRIMARY KEY,
    chain_id     INTEGER NOT NULL,
    registry     BLOB NOT NULL,
    creator      BLOB NOT NULL,
    generation   INTEGER NOT NULL,
    is_current   INTEGER NOT NULL DEFAULT 0,
    requested    INTEGER NOT NULL DEFAULT 0,
    requested_at INTEGER NOT NULL DEFAULT 0,
    state        TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- Anchors that a chain was seen to hold, in the block named. Stage 0 is seen, 1 final, and 2 final with
-- final evidence. The evidence is RLP: [[header], account proof, storage proof].
CREATE TABLE anchors (
    log_id       BLOB NOT NULL,
    size         INTEGER NOT NULL,
    root         BLOB NOT NULL,
    time         INTEGER NOT NULL,
    stage        INTEGER NOT NULL,
    block_number INTEGER NOT NULL,
    block_hash   BLOB NOT NULL,
    noticed_at   INTEGER NOT NULL,
    evidence     BLOB,
    PRIMARY KEY (log_id, size)
) STRICT;
CREATE INDEX anchors_by_block ON anchors (log_id, block_number, size);
CREATE INDEX anchors_unsettled ON anchors (log_id, size) WHERE stage = 0 OR (stage = 1 AND evidence IS NOT NULL);
CREATE INDEX anchors_without_evidence ON anchors (log_id, size) WHERE evidence IS NULL;

-- Anchors that a reorg undid.
CREATE TABLE withdrawn_anchors (
    log_id BLOB NOT NULL,
    size   INTEGER NOT NULL,
    root   BLOB NOT NULL,
    time   INTEGER NOT NULL,
    PRIMARY KEY (log_id, size, time)
) STRICT, WITHOUT ROWID;

-- Signed transactions, one row a nonce. An errand is any that is not an anchor. `flight` is JSON, and the
-- columns before it are derived from it. Until it has ended, `cost` is the most that it can be, in wei.
CREATE TABLE flights (
    chain_id  INTEGER NOT NULL,
    is_errand INTEGER NOT NULL,
    sender    BLOB NOT NULL,
    nonce     INTEGER NOT NULL,
    ended_at  INTEGER,
    cost      INTEGER NOT NULL,
    paid      INTEGER NOT NULL,
    checksum  BLOB NOT NULL,
    flight    TEXT NOT NULL,
    PRIMARY KEY (chain_id, is_errand, sender, nonce)
) STRICT;
CREATE INDEX flights_by_end ON flights (chain_id, is_errand, ended_at, cost, paid);

-- Second copies of what no hash binds, so that an integrity check finds damage to either.
CREATE INDEX registrations_twin ON registrations (is_current, requested, requested_at, state);
CREATE INDEX anchors_twin ON anchors (time, stage, block_hash, noticed_at);
CREATE INDEX withdrawn_anchors_twin ON withdrawn_anchors (root);
