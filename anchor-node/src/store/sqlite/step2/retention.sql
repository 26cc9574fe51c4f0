-- How long salts are kept, and how far the work has come. Times in these tables are Unix microseconds.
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

-- The runs that retention has not finished with.
CREATE TABLE retention_queue (
    run      INTEGER PRIMARY KEY,
    ended    INTEGER,           -- NULL until the run is seen to have ended
    next_seq INTEGER,           -- the first event not yet dealt with; NULL once only held salts are left
    kept_in  INTEGER NOT NULL   -- the epoch of the holds in which a salt was first kept, or 0
) STRICT;
CREATE INDEX retention_queue_waiting ON retention_queue (ended, run) WHERE next_seq IS NOT NULL;
CREATE INDEX retention_queue_held ON retention_queue (kept_in) WHERE next_seq IS NULL;
CREATE INDEX retention_queue_twin ON retention_queue (next_seq, kept_in);

-- Legal holds, each on a series or on a party. A released hold keeps its row, but not the party's name.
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
