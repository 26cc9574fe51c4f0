-- What questions of provenance need.

-- The `id` of the newest event in any run when the read was first made, and when it was last made. They order
-- a read against other runs' events without a clock. NULL if that is unknown, as in a row of release 0.1.0.
ALTER TABLE reads ADD COLUMN first_moment INTEGER;
ALTER TABLE reads ADD COLUMN last_moment INTEGER;

-- Revocations, by the JSON of the lease that they name. SQLite derives this from the events themselves, so
-- there is no row whose loss could hide one. The text to find starts without its quote, since a rare first
-- character makes the search in each new event faster.
CREATE INDEX events_by_revoked_lease ON events (CASE WHEN json_valid(event) THEN event -> '$.body.lease' END)
    WHERE instr(event, 'kind":"lease_revoked"') > 0;

-- Release 0.1.0 indexed revocations and decisions under these roles. Answers now come from the events.
DELETE FROM marks WHERE role IN (5, 6);
