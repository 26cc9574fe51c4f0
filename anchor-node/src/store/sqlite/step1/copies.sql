-- Only in a mirror's store: the checkpoint that it copied last, which covers exactly its entries.
CREATE TABLE mirrored (
    id         INTEGER PRIMARY KEY CHECK (id = 0),
    size       INTEGER NOT NULL,
    checkpoint TEXT NOT NULL
) STRICT;
CREATE INDEX mirrored_twin ON mirrored (size, checkpoint);

-- Why the last try at writing the archive failed, while it does.
CREATE TABLE archive_trouble (
    id      INTEGER PRIMARY KEY CHECK (id = 0),
    since   TEXT NOT NULL,
    message TEXT NOT NULL
) STRICT;
CREATE INDEX archive_trouble_twin ON archive_trouble (since, message);
