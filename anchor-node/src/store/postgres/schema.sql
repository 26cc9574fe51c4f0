-- A log's tables in PostgreSQL. They have the columns of those in `sqlite/`, in the same order, and the
-- comments there say what they mean. `digests` is left out, and `secrets` is added.
--
-- A row of an index holds at most 2,704 bytes. So where a user's text can be longer, the index has its hash
-- or its start. A column named `rowid` keeps the order of insertion, which SQLite has by itself.
--
-- `definitions.rs` reads this file, so keep each column, constraint and index on a line of its own.

CREATE FUNCTION instr(bytea, bytea) RETURNS integer IMMUTABLE STRICT LANGUAGE sql AS 'SELECT position($2 IN $1)';

-- A hash of the lease that an event names. It is NULL if there is none, or if PostgreSQL cannot read the event as JSON.
CREATE FUNCTION lease_key(bytea) RETURNS bytea IMMUTABLE STRICT LANGUAGE plpgsql AS $$
BEGIN
    RETURN sha256(convert_to(nullif((convert_from($1, 'UTF8')::jsonb #> '{body,lease}')::text, 'null'), 'UTF8'));
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN NULL;
END
$$;

CREATE TABLE secrets (
    name    bytea PRIMARY KEY,
    wrapped bytea NOT NULL
);

-- Locks, for work that one node does for all. `holder` is empty once it has let go, `epoch` rises whenever the
-- lock is taken, and the times are Unix milliseconds.
CREATE TABLE locks (
    name    bytea PRIMARY KEY,
    holder  bytea NOT NULL,
    epoch   bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL
) WITH (fillfactor = 20);

-- The log

CREATE TABLE entries (
    position   bigint PRIMARY KEY,
    kind       bigint NOT NULL,
    commitment bytea NOT NULL,
    digest     bytea,
    salt       bytea,
    envelope   bytea,
    nonce      bytea
);
CREATE INDEX statements ON entries (position) WHERE kind = 16;
CREATE INDEX entries_by_digest ON entries (digest, position) WHERE digest IS NOT NULL;

CREATE TABLE appended (
    position bigint PRIMARY KEY,
    second   bigint NOT NULL
);

CREATE TABLE tiles (
    tree   bigint NOT NULL,
    level  bigint NOT NULL,
    number bigint NOT NULL,
    hashes bytea NOT NULL,
    PRIMARY KEY (tree, level, number)
);
-- Hashes do not compress.
ALTER TABLE tiles ALTER hashes SET STORAGE EXTERNAL;

CREATE TABLE tokens (
    name     bytea PRIMARY KEY,
    hash     bytea NOT NULL UNIQUE,
    scopes   bigint NOT NULL,
    created  bytea NOT NULL,
    revoked  bytea,
    replaces bytea,
    quota    bytea,
    origin   bytea
);

-- Runs

CREATE TABLE runs (
    id            bigint PRIMARY KEY,
    name          bytea NOT NULL UNIQUE,
    series        bytea NOT NULL,
    state         bytea NOT NULL,
    count         bigint NOT NULL,
    head          bytea NOT NULL,
    covered       bigint NOT NULL,
    manifest      bytea,
    coverage      bytea NOT NULL,
    unlisted      bigint NOT NULL,
    opened        bigint NOT NULL,
    touched       bigint NOT NULL,
    waiting_since bigint,
    seal_at       bigint,
    reason        bytea,
    principal     bytea,
    on_behalf_of  bytea,
    parent_run    bytea,
    continues     bytea,
    checksum      bigint
) WITH (fillfactor = 70);
CREATE INDEX runs_by_continues ON runs (sha256(continues), id) WHERE continues IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (sha256(parent_run), id) WHERE parent_run IS NOT NULL;
CREATE INDEX runs_by_principal ON runs (sha256(principal), id) WHERE principal IS NOT NULL;
CREATE INDEX runs_by_series ON runs (series, id);
CREATE INDEX runs_open ON runs (id) WHERE state = 'open';

CREATE TABLE events (
    id    bigint PRIMARY KEY,
    run   bigint NOT NULL,
    seq   bigint NOT NULL,
    leaf  bytea NOT NULL,
    event bytea NOT NULL,
    UNIQUE (run, seq)
);
CREATE INDEX events_by_revoked_lease ON events (lease_key(event)) WHERE instr(event, 'kind":"lease_revoked"') > 0;

CREATE TABLE event_times (
    last_event bigint PRIMARY KEY,
    earliest   bytea NOT NULL,
    latest     bytea NOT NULL,
    copy       bytea NOT NULL
);

CREATE TABLE salts (
    event    bigint PRIMARY KEY,
    salts    bytea,
    checksum bigint NOT NULL
);

CREATE TABLE retry_keys (
    series bigint NOT NULL,
    key    bytea NOT NULL,
    event  bigint NOT NULL
);
CREATE UNIQUE INDEX retry_keys_by_key ON retry_keys (series, sha256(key));

CREATE TABLE capsules (
    run      bigint NOT NULL,
    count    bigint NOT NULL,
    position bigint NOT NULL,
    PRIMARY KEY (run, count, position)
);

CREATE TABLE marks (
    run  bigint NOT NULL,
    role bigint NOT NULL,
    seq  bigint NOT NULL,
    key  bytea NOT NULL
);
CREATE UNIQUE INDEX marks_by_run ON marks (run, role, seq, sha256(key));
CREATE INDEX marks_by_key ON marks (role, substr(key, 1, 512)) WHERE key != '';

CREATE TABLE reads (
    run          bigint NOT NULL,
    fingerprint  bytea NOT NULL,
    read         bytea NOT NULL,
    path         bytea NOT NULL,
    commit_name  bytea,
    digest       bytea,
    after        bigint NOT NULL,
    first        bigint NOT NULL,
    last         bigint NOT NULL,
    listed       bigint NOT NULL,
    first_moment bigint,
    last_moment  bigint,
    checksum     bigint,
    last_checksum bigint,
    rowid        bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    UNIQUE (run, fingerprint)
);
CREATE INDEX reads_by_commit ON reads (substr(commit_name, 1, 512)) WHERE commit_name IS NOT NULL;
CREATE INDEX reads_by_digest ON reads (substr(digest, 1, 512)) WHERE digest IS NOT NULL;
CREATE INDEX reads_by_path ON reads (substr(path, 1, 512));
CREATE INDEX reads_unlisted ON reads (run, rowid) WHERE listed = 0;

-- Anchoring

CREATE TABLE registrations (
    log_id       bytea PRIMARY KEY,
    chain_id     bigint NOT NULL,
    registry     bytea NOT NULL,
    creator      bytea NOT NULL,
    generation   bigint NOT NULL,
    is_current   bigint NOT NULL DEFAULT 0,
    requested    bigint NOT NULL DEFAULT 0,
    requested_at bigint NOT NULL DEFAULT 0,
    state        bytea NOT NULL DEFAULT '{}',
    rowid        bigint GENERATED BY DEFAULT AS IDENTITY
);

CREATE TABLE anchors (
    log_id       bytea NOT NULL,
    size         bigint NOT NULL,
    root         bytea NOT NULL,
    time         bigint NOT NULL,
    stage        bigint NOT NULL,
    block_number bigint NOT NULL,
    block_hash   bytea NOT NULL,
    noticed_at   bigint NOT NULL,
    evidence     bytea,
    PRIMARY KEY (log_id, size)
);
CREATE INDEX anchors_by_block ON anchors (log_id, block_number, size);
CREATE INDEX anchors_unsettled ON anchors (log_id, size) WHERE stage = 0 OR (stage = 1 AND evidence IS NOT NULL);
CREATE INDEX anchors_without_evidence ON anchors (log_id, size) WHERE evidence IS NULL;

CREATE TABLE withdrawn_anchors (
    log_id bytea NOT NULL,
    size   bigint NOT NULL,
    root   bytea NOT NULL,
    time   bigint NOT NULL,
    PRIMARY KEY (log_id, size, time)
);

CREATE TABLE flights (
    chain_id  bigint NOT NULL,
    is_errand bigint NOT NULL,
    sender    bytea NOT NULL,
    nonce     bigint NOT NULL,
    ended_at  bigint,
    cost      bigint NOT NULL,
    paid      bigint NOT NULL,
    checksum  bytea NOT NULL,
    flight    bytea NOT NULL,
    PRIMARY KEY (chain_id, is_errand, sender, nonce)
);
CREATE INDEX flights_by_end ON flights (chain_id, is_errand, ended_at, cost, paid);

CREATE TABLE forks (
    log_id     bytea PRIMARY KEY,
    chain      bytea NOT NULL,
    chain_id   bigint NOT NULL,
    generation bigint NOT NULL,
    chain_size bigint NOT NULL,
    refuses    bigint NOT NULL
);

-- A hub

CREATE TABLE hub (
    id bigint PRIMARY KEY CHECK (id = 0)
);

CREATE TABLE heads (
    position    bigint PRIMARY KEY,
    origin      bytea NOT NULL,
    generation  bigint NOT NULL,
    size        bigint NOT NULL,
    root        bytea NOT NULL,
    consistency bytea NOT NULL
);
CREATE INDEX heads_by_position ON heads (origin, generation, position);
CREATE INDEX heads_by_size ON heads (origin, generation, size);

CREATE TABLE tenants (
    name     bytea PRIMARY KEY,
    origin   bytea NOT NULL,
    created  bytea NOT NULL,
    disabled bytea,
    trouble  bytea,
    quota    bytea
);

-- A member

CREATE TABLE memberships (
    hub        bytea NOT NULL,
    generation bigint NOT NULL,
    state      bytea NOT NULL,
    PRIMARY KEY (hub, generation)
);

CREATE TABLE via_logs (
    log_id         bytea PRIMARY KEY,
    hub            bytea NOT NULL,
    hub_log_id     bytea NOT NULL,
    generation     bigint NOT NULL,
    chain_id       bigint NOT NULL,
    hub_generation bigint NOT NULL
);

CREATE TABLE vias (
    log_id      bytea NOT NULL,
    size        bigint NOT NULL,
    claim       bytea NOT NULL,
    stage       bigint NOT NULL,
    anchor_size bigint NOT NULL,
    via         bytea NOT NULL,
    evidence    bytea,
    PRIMARY KEY (log_id, size, claim)
);
CREATE INDEX vias_by_stage ON vias (stage, log_id, anchor_size);

-- Copies and maintenance. A mirror is never kept here, so `mirrored` stays empty.

CREATE TABLE mirrored (
    id         bigint PRIMARY KEY CHECK (id = 0),
    size       bigint NOT NULL,
    checkpoint bytea NOT NULL
);

CREATE TABLE archive_trouble (
    id      bigint PRIMARY KEY CHECK (id = 0),
    since   bytea NOT NULL,
    message bytea NOT NULL
);

CREATE TABLE backups (
    path    bytea PRIMARY KEY,
    made    bigint NOT NULL,
    entries bigint NOT NULL,
    event   bigint NOT NULL
);

CREATE TABLE backup_drafts (
    draft   bytea PRIMARY KEY,
    path    bytea NOT NULL,
    started bigint NOT NULL
);

CREATE TABLE unscrubbed (
    since   bigint NOT NULL,
    place   bigint NOT NULL,
    remains bytea
);

-- Retention, holds and readiness

CREATE TABLE retention (
    id        bigint PRIMARY KEY CHECK (id = 0),
    period    bigint,
    paused    bigint NOT NULL,
    queued_to bigint NOT NULL,
    removals  bigint NOT NULL,
    wiped     bigint NOT NULL,
    wipe_at   bigint NOT NULL
);

CREATE TABLE retention_queue (
    run      bigint PRIMARY KEY,
    ended    bigint,
    next_seq bigint,
    kept_in  bigint NOT NULL
);
CREATE INDEX retention_queue_waiting ON retention_queue (ended, run) WHERE next_seq IS NOT NULL;
CREATE INDEX retention_queue_held ON retention_queue (kept_in) WHERE next_seq IS NULL;

CREATE TABLE holds (
    id        bigint PRIMARY KEY,
    series    bytea,
    party     bytea,
    reason    bytea,
    placed    bigint NOT NULL,
    released  bigint,
    event_run bigint NOT NULL,
    event_seq bigint NOT NULL
);

CREATE TABLE write_probe (
    id   bigint PRIMARY KEY CHECK (id = 0),
    flip bigint NOT NULL
);
