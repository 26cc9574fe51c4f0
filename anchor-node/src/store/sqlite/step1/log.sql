-- The log. A stamp has a digest and a salt until it is forgotten; the other kinds have an envelope.
CREATE TABLE entries (
    position   INTEGER PRIMARY KEY,
    kind       INTEGER NOT NULL,
    commitment BLOB NOT NULL,
    digest     BLOB,
    salt       BLOB,
    envelope   TEXT
) STRICT;
CREATE INDEX statements ON entries (position) WHERE kind = 16;

-- When the entries from `position` on were appended, by this machine's clock: at most one row a second.
CREATE TABLE appended (
    position INTEGER PRIMARY KEY,
    second   INTEGER NOT NULL
) STRICT;

-- Derived. Up to 256 hashes a row: leaves at level 0, and above that the roots of the full tiles below.
-- Tree 0 is the log's. Any other is a run's, and has no level 0: its leaves stand in `events`.
CREATE TABLE tiles (
    tree   INTEGER NOT NULL,
    level  INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hashes BLOB NOT NULL,
    PRIMARY KEY (tree, level, number)
) STRICT;

-- Derived. Stamps by the first bytes of their digest: see `digests.rs`.
CREATE TABLE digests (
    key INTEGER PRIMARY KEY
) STRICT;

-- A revoked token keeps its row: its name is the `source` of past events, and is never given out again.
CREATE TABLE tokens (
    name    TEXT PRIMARY KEY,
    hash    BLOB NOT NULL UNIQUE,
    scopes  INTEGER NOT NULL,
    created TEXT NOT NULL,
    revoked TEXT
) STRICT;
