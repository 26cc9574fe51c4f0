-- Only in a hub's store: the mark that it logs the heads of other logs, and no stamp or capsule.
CREATE TABLE hub (
    id INTEGER PRIMARY KEY CHECK (id = 0)
) STRICT;
CREATE INDEX hub_twin ON hub (id);

-- What each entry of kind 18 commits to, and the hashes of its consistency proof, end to end.
CREATE TABLE heads (
    position    INTEGER PRIMARY KEY,
    origin      BLOB NOT NULL,
    generation  INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    root        BLOB NOT NULL,
    consistency BLOB NOT NULL
) STRICT;
CREATE INDEX heads_by_size ON heads (origin, generation, size);
CREATE INDEX heads_by_position ON heads (origin, generation, position);

-- The log whose heads a token of the scope `member` may send.
ALTER TABLE tokens ADD COLUMN origin BLOB;
CREATE INDEX tokens_origin_twin ON tokens (origin, name);

-- The logs that a hub's node hosts. Each is in the folder `logs/NAME`. `trouble` says why the node cannot
-- look after one, while that lasts.
CREATE TABLE tenants (
    name     TEXT PRIMARY KEY,
    origin   BLOB NOT NULL,
    created  TEXT NOT NULL,
    disabled TEXT,
    trouble  TEXT,
    quota    TEXT   -- as for a token
) STRICT;
CREATE INDEX tenants_twin ON tenants (origin, created, disabled, trouble);
