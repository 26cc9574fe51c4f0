-- Derived. The least and the greatest `recorded` among the 512 events up to `last_event`: see `event_times.rs`.
CREATE TABLE event_times (
    last_event INTEGER PRIMARY KEY,
    earliest   TEXT NOT NULL,
    latest     TEXT NOT NULL,
    copy       TEXT NOT NULL  -- both again, so that a damaged row hides no event
) STRICT;

INSERT INTO event_times SELECT id, '', '', '' FROM events WHERE id % 512 = 0;
UPDATE event_times SET (earliest, latest) = (
    SELECT min(recorded), max(recorded) FROM (
        SELECT coalesce(CASE WHEN json_valid(event) THEN event ->> '$.recorded' END, '') AS recorded
        FROM events WHERE id > last_event - 512 AND id <= last_event));
UPDATE event_times SET copy = earliest || latest;
