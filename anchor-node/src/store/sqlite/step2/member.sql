-- What a member keeps of its hubs.

-- How the log stands with a hub in one generation, as JSON.
CREATE TABLE memberships (
    hub        BLOB NOT NULL,
    generation INTEGER NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (hub, generation)
) STRICT;
CREATE INDEX memberships_twin ON memberships (state);

-- Each log id that the log has through a hub. `generation` is the member's, `hub_generation` the hub's.
CREATE TABLE via_logs (
    log_id         BLOB PRIMARY KEY,
    hub            BLOB NOT NULL,
    hub_log_id     BLOB NOT NULL,
    generation     INTEGER NOT NULL,
    chain_id       INTEGER NOT NULL,
    hub_generation INTEGER NOT NULL
) STRICT;

-- The way from a head of this log to an anchor of a hub. `via` is JSON without the evidence, and `claim` is a
-- hash of what it says. Receipts show the rows from stage 3 on: see `ViaStage`.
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
