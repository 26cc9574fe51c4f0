-- Where each run stands. Times here and in `reads` are this machine's clock, in Unix microseconds.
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
) STRICT;
CREATE INDEX runs_open ON runs (id) WHERE state = 'open';
CREATE INDEX runs_by_series ON runs (series);
CREATE INDEX runs_by_principal ON runs (principal) WHERE principal IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (parent_run) WHERE parent_run IS NOT NULL;
CREATE INDEX runs_by_continues ON runs (continues) WHERE continues IS NOT NULL;

-- `event` is canonical JSON. `id` gives the order of storing, across runs.
CREATE TABLE events (
    id    INTEGER PRIMARY KEY,
    run   INTEGER NOT NULL,
    seq   INTEGER NOT NULL,
    leaf  BLOB NOT NULL,
    event TEXT NOT NULL,
    UNIQUE (run, seq)
) STRICT;

-- Apart from the events, so that they can be destroyed alone. `salts` is JSON, as it is disclosed.
CREATE TABLE salts (
    event    INTEGER PRIMARY KEY,
    salts    TEXT NOT NULL,
    checksum INTEGER NOT NULL
) STRICT;

-- Derived. The callers' `id`s, as canonical JSON. `series` is the id of the series' first run.
CREATE TABLE retry_keys (
    series INTEGER NOT NULL,
    key    TEXT NOT NULL,
    event  INTEGER NOT NULL,
    PRIMARY KEY (series, key)
) STRICT, WITHOUT ROWID;

-- Derived. Each run's capsules in the log.
CREATE TABLE capsules (
    run      INTEGER NOT NULL,
    count    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (run, count, position)
) STRICT, WITHOUT ROWID;

-- Derived. The few events that questions start from: see `Role`.
CREATE TABLE marks (
    run  INTEGER NOT NULL,
    role INTEGER NOT NULL,
    seq  INTEGER NOT NULL,
    key  TEXT NOT NULL,
    PRIMARY KEY (run, role, seq, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX marks_by_key ON marks (role, key) WHERE key != '';

-- One row for each distinct read of a run, however often it is repeated.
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
    listed      INTEGER NOT NULL,  -- whether a manifest has it
    UNIQUE (run, fingerprint)
) STRICT;
CREATE INDEX reads_unlisted ON reads (run) WHERE listed = 0;
CREATE INDEX reads_by_path ON reads (path);
CREATE INDEX reads_by_commit ON reads (commit_name) WHERE commit_name IS NOT NULL;
CREATE INDEX reads_by_digest ON reads (digest) WHERE digest IS NOT NULL;
