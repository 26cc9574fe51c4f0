-- Final anchors.
CREATE TABLE anchors (
    log_id BLOB NOT NULL,
    size   INTEGER NOT NULL,
    anchor TEXT NOT NULL,
    PRIMARY KEY (log_id, size)
) STRICT;
