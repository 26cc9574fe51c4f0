-- Each backup that has begun and not ended. `draft` is the file that it is written to before it gets the
-- name `path`. After a crash the row stays, as the draft does.
CREATE TABLE backup_drafts (
    draft   TEXT PRIMARY KEY,
    path    TEXT NOT NULL,
    started INTEGER NOT NULL  -- Unix microseconds
) STRICT;
CREATE INDEX backup_drafts_twin ON backup_drafts (path, started);

-- Each registration whose head on the chain was seen to be no prefix of this log. While a row has `refuses`
-- set, the log takes no records. Without it the row says that the fork is known, so that a node which is
-- started again does not take it for the sign of an old copy.
CREATE TABLE forks (
    log_id     BLOB PRIMARY KEY,
    chain      TEXT NOT NULL,     -- its name in the settings
    chain_id   INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    chain_size INTEGER NOT NULL,
    refuses    INTEGER NOT NULL
) STRICT;
CREATE INDEX forks_twin ON forks (chain, chain_id, generation, chain_size, refuses);

-- A destroyed salt keeps its row, since deleting rows would leave stale copies of others: see `scrub.rs`.
ALTER TABLE salts ALTER COLUMN salts DROP NOT NULL;
-- Where the stale copies are: see `Stale`.
ALTER TABLE unscrubbed ADD COLUMN place INTEGER NOT NULL DEFAULT 0;
-- In a row of its own: what a forgetting that has not made its last commit is to destroy.
ALTER TABLE unscrubbed ADD COLUMN remains TEXT;
