PRAGMA user_version = 2;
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
CREATE INDEX anchors_twin ON anchors (time, stage, block_hash, noticed_at);
CREATE INDEX anchors_unsettled ON anchors (log_id, size) WHERE stage = 0 OR (stage = 1 AND evidence IS NOT NULL);
CREATE INDEX anchors_without_evidence ON anchors (log_id, size) WHERE evidence IS NULL;
CREATE TABLE appended (
    position INTEGER PRIMARY KEY,
    second   INTEGER NOT NULL
) STRICT;
CREATE INDEX appended_twin ON appended (second);
CREATE TABLE archive_trouble (
    id      INTEGER PRIMARY KEY CHECK (id = 0),
    since   TEXT NOT NULL,
    message TEXT NOT NULL
) STRICT;
CREATE INDEX archive_trouble_twin ON archive_trouble (since, message);
CREATE TABLE backup_drafts (
    draft   TEXT PRIMARY KEY,
    path    TEXT NOT NULL,
    started INTEGER NOT NULL  -- Unix microseconds
) STRICT;
CREATE INDEX backup_drafts_twin ON backup_drafts (path, started);
CREATE TABLE backups (
    path    TEXT PRIMARY KEY,
    made    INTEGER NOT NULL,  -- Unix microseconds
    entries INTEGER NOT NULL,
    event   INTEGER NOT NULL   -- the id of its last event
) STRICT;
CREATE INDEX backups_twin ON backups (made, entries, event);
CREATE TABLE capsules (
    run      INTEGER NOT NULL,
    count    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (run, count, position)
) STRICT, WITHOUT ROWID;
CREATE TABLE digests (
    key INTEGER PRIMARY KEY
) STRICT;
CREATE TABLE entries (
    position   INTEGER PRIMARY KEY,
    kind       INTEGER NOT NULL,
    commitment BLOB NOT NULL,
    digest     BLOB,
    salt       BLOB,
    envelope   TEXT
, nonce BLOB) STRICT;
CREATE INDEX statements ON entries (position) WHERE kind = 16;
CREATE TABLE event_times (
    last_event INTEGER PRIMARY KEY,
    earliest   TEXT NOT NULL,
    latest     TEXT NOT NULL,
    copy       TEXT NOT NULL  -- both again, so that a damaged row hides no event
) STRICT;
CREATE TABLE events (
    id    INTEGER PRIMARY KEY,
    run   INTEGER NOT NULL,
    seq   INTEGER NOT NULL,
    leaf  BLOB NOT NULL,
    event TEXT NOT NULL,
    UNIQUE (run, seq)
) STRICT;
CREATE INDEX events_by_revoked_lease ON events (CASE WHEN json_valid(event) THEN event -> '$.body.lease' END)
    WHERE instr(event, 'kind":"lease_revoked"') > 0;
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
CREATE TABLE forks (
    log_id     BLOB PRIMARY KEY,
    chain      TEXT NOT NULL,     -- its name in the settings
    chain_id   INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    chain_size INTEGER NOT NULL,
    refuses    INTEGER NOT NULL
) STRICT;
CREATE INDEX forks_twin ON forks (chain, chain_id, generation, chain_size, refuses);
CREATE TABLE heads (
    position    INTEGER PRIMARY KEY,
    origin      BLOB NOT NULL,
    generation  INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    root        BLOB NOT NULL,
    consistency BLOB NOT NULL
) STRICT;
CREATE INDEX heads_by_position ON heads (origin, generation, position);
CREATE INDEX heads_by_size ON heads (origin, generation, size);
CREATE TABLE holds (
    id        INTEGER PRIMARY KEY,
    series    TEXT,
    party     TEXT,
    reason    TEXT,
    placed    INTEGER NOT NULL,
    released  INTEGER,
    event_run INTEGER NOT NULL,  -- these two name the event that records its placing
    event_seq INTEGER NOT NULL
) STRICT;
CREATE INDEX holds_twin ON holds (series, party, reason, placed, released, event_run, event_seq);
CREATE TABLE hub (
    id INTEGER PRIMARY KEY CHECK (id = 0)
) STRICT;
CREATE INDEX hub_twin ON hub (id);
CREATE TABLE marks (
    run  INTEGER NOT NULL,
    role INTEGER NOT NULL,
    seq  INTEGER NOT NULL,
    key  TEXT NOT NULL,
    PRIMARY KEY (run, role, seq, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX marks_by_key ON marks (role, key) WHERE key != '';
CREATE TABLE memberships (
    hub        BLOB NOT NULL,
    generation INTEGER NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (hub, generation)
) STRICT;
CREATE INDEX memberships_twin ON memberships (state);
CREATE TABLE mirrored (
    id         INTEGER PRIMARY KEY CHECK (id = 0),
    size       INTEGER NOT NULL,
    checkpoint TEXT NOT NULL
) STRICT;
CREATE INDEX mirrored_twin ON mirrored (size, checkpoint);
CREATE TABLE reads (
    run         INTEGER NOT NULL,
    fingerprint BLOB NOT NULL,
    read        TEXT NOT NULL,     -- canonical JSON
    path        TEXT NOT NULL,
    commit_name TEXT,
    digest      TEXT,              -- its hex alone
    after       INTEGER NOT NULL,  -- how many events the run had at the first such read
    first       INTEGER NOT NULL,
    last        INTEGER NOT NULL,
    listed      INTEGER NOT NULL, first_moment INTEGER, last_moment INTEGER, checksum INTEGER, last_checksum INTEGER,  -- whether a manifest has it
    UNIQUE (run, fingerprint)
) STRICT;
CREATE INDEX reads_by_commit ON reads (commit_name) WHERE commit_name IS NOT NULL;
CREATE INDEX reads_by_digest ON reads (digest) WHERE digest IS NOT NULL;
CREATE INDEX reads_by_path ON reads (path);
CREATE INDEX reads_unlisted ON reads (run) WHERE listed = 0;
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
CREATE INDEX registrations_twin ON registrations (is_current, requested, requested_at, state);
CREATE TABLE retention (
    id        INTEGER PRIMARY KEY CHECK (id = 0),
    period    INTEGER,           -- in microseconds; NULL while retention is off
    paused    INTEGER NOT NULL,  -- 1 in a backup, and so after a restore
    queued_to INTEGER NOT NULL,  -- the id of the last run that was put into the queue
    removals  INTEGER NOT NULL,  -- how many writes have destroyed something
    wiped     INTEGER NOT NULL,  -- how many of those have left no stale copy in the files
    wipe_at   INTEGER NOT NULL   -- the earliest time for the next wipe
) STRICT;
CREATE INDEX retention_twin ON retention (period, paused, queued_to, removals, wiped, wipe_at);
CREATE TABLE retention_queue (
    run      INTEGER PRIMARY KEY,
    ended    INTEGER,           -- NULL until the run is seen to have ended
    next_seq INTEGER,           -- the first event not yet dealt with; NULL once only held salts are left
    kept_in  INTEGER NOT NULL   -- the epoch of the holds in which a salt was first kept, or 0
) STRICT;
CREATE INDEX retention_queue_held ON retention_queue (kept_in) WHERE next_seq IS NULL;
CREATE INDEX retention_queue_twin ON retention_queue (next_seq, kept_in);
CREATE INDEX retention_queue_waiting ON retention_queue (ended, run) WHERE next_seq IS NOT NULL;
CREATE TABLE retry_keys (
    series INTEGER NOT NULL,
    key    TEXT NOT NULL,
    event  INTEGER NOT NULL,
    PRIMARY KEY (series, key)
) STRICT, WITHOUT ROWID;
CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    name          TEXT NOT NULL UNIQUE,
    series        TEXT NOT NULL,     -- its own name, or that of the first run that it carries on
    state         TEXT NOT NULL,
    count         INTEGER NOT NULL,
    head          BLOB NOT NULL,     -- the last event's leaf
    covered       INTEGER NOT NULL,  -- the count of its last capsule
    manifest      BLOB,              -- the leaf of its last read_manifest
    coverage      TEXT NOT NULL,     -- a JSON array
    unlisted      INTEGER NOT NULL,  -- whether it has reads or coverage that no manifest lists
    opened        INTEGER NOT NULL,
    touched       INTEGER NOT NULL,
    waiting_since INTEGER,           -- when it first grew past its last capsule
    seal_at       INTEGER,
    reason        TEXT,
    principal     TEXT,              -- these four are from its run_open
    on_behalf_of  TEXT,
    parent_run    TEXT,
    continues     TEXT
, checksum INTEGER) STRICT;
CREATE INDEX runs_by_continues ON runs (continues) WHERE continues IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (parent_run) WHERE parent_run IS NOT NULL;
CREATE INDEX runs_by_principal ON runs (principal) WHERE principal IS NOT NULL;
CREATE INDEX runs_by_series ON runs (series);
CREATE INDEX runs_open ON runs (id) WHERE state = 'open';
CREATE TABLE salts (
    event    INTEGER PRIMARY KEY,
    salts    TEXT,
    checksum INTEGER NOT NULL
) STRICT;
CREATE TABLE tenants (
    name     TEXT PRIMARY KEY,
    origin   BLOB NOT NULL,
    created  TEXT NOT NULL,
    disabled TEXT,
    trouble  TEXT,
    quota    TEXT   -- as for a token
) STRICT;
CREATE INDEX tenants_twin ON tenants (origin, created, disabled, trouble);
CREATE TABLE tiles (
    tree   INTEGER NOT NULL,
    level  INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hashes BLOB NOT NULL,
    PRIMARY KEY (tree, level, number)
) STRICT;
CREATE TABLE tokens (
    name    TEXT PRIMARY KEY,
    hash    BLOB NOT NULL UNIQUE,
    scopes  INTEGER NOT NULL,
    created TEXT NOT NULL,
    revoked TEXT
, replaces TEXT, quota TEXT, origin BLOB) STRICT;
CREATE INDEX tokens_origin_twin ON tokens (origin, name);
CREATE INDEX tokens_replaces_twin ON tokens (name, replaces);
CREATE INDEX tokens_twin ON tokens (created, scopes, revoked);
CREATE TABLE unscrubbed (
    since INTEGER NOT NULL
, place INTEGER NOT NULL DEFAULT 0, remains TEXT) STRICT;
CREATE INDEX unscrubbed_twin ON unscrubbed (since);
CREATE TABLE via_logs (
    log_id         BLOB PRIMARY KEY,
    hub            BLOB NOT NULL,
    hub_log_id     BLOB NOT NULL,
    generation     INTEGER NOT NULL,
    chain_id       INTEGER NOT NULL,
    hub_generation INTEGER NOT NULL
) STRICT;
CREATE TABLE vias (
    log_id      BLOB NOT NULL,
    size        INTEGER NOT NULL,
    claim       BLOB NOT NULL,
    stage       INTEGER NOT NULL,
    anchor_size INTEGER NOT NULL,
    via         TEXT NOT NULL,
    evidence    BLOB,
    PRIMARY KEY (log_id, size, claim)
) STRICT;
CREATE INDEX vias_twin ON vias (stage, log_id, anchor_size);
CREATE TABLE withdrawn_anchors (
    log_id BLOB NOT NULL,
    size   INTEGER NOT NULL,
    root   BLOB NOT NULL,
    time   INTEGER NOT NULL,
    PRIMARY KEY (log_id, size, time)
) STRICT, WITHOUT ROWID;
CREATE INDEX withdrawn_anchors_twin ON withdrawn_anchors (root);
CREATE TABLE write_probe (
    id   INTEGER PRIMARY KEY CHECK (id = 0),
    flip INTEGER NOT NULL
) STRICT;
