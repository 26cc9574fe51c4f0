-- Each backup that has begun and not ended. `draft` is the file that it is written to before it gets the
-- name `path`. After a crash the row stays, as the draft does.
CREATE TABLE backup_drafts (
    draft   TEXT PRIMARY KEY,
    path    TEXT NOT NULL,
    started INTEGER NOT NULL  -- Unix microseconds
) STRICT;
CREATE INDEX backup_drafts_twin ON backup_drafts (path, started);
