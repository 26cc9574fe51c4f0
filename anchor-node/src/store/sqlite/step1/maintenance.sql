-- The backups made so far, so that forgetting can name those that hold what it destroys.
CREATE TABLE backups (
    path    TEXT PRIMARY KEY,
    made    INTEGER NOT NULL,  -- Unix microseconds
    entries INTEGER NOT NULL,
    event   INTEGER NOT NULL   -- the id of its last event
) STRICT;

-- When something was forgotten whose stale copies may still lie in the files, in Unix microseconds.
CREATE TABLE unscrubbed (
    since INTEGER NOT NULL
) STRICT;

-- No query needs a twin. It is a second copy of columns that no hash binds, and SQLite's integrity check
-- compares the two, so that a flipped byte shows there too.
CREATE INDEX appended_twin ON appended (second);
CREATE INDEX tokens_twin ON tokens (created, scopes, revoked);
CREATE INDEX runs_twin ON runs (opened, touched, waiting_since, seal_at, unlisted, coverage);
CREATE INDEX reads_twin ON reads (first, last, after);
CREATE INDEX backups_twin ON backups (made, entries, event);
CREATE INDEX unscrubbed_twin ON unscrubbed (since);
