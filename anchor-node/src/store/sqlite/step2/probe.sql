-- The row that the route for readiness writes to. Its value means nothing.
CREATE TABLE write_probe (
    id   INTEGER PRIMARY KEY CHECK (id = 0),
    flip INTEGER NOT NULL
) STRICT;
