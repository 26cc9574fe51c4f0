-- The token whose runs this one inherits.
ALTER TABLE tokens ADD COLUMN replaces TEXT;
-- What it may ask of a node, as JSON, or NULL for no limit.
ALTER TABLE tokens ADD COLUMN quota TEXT;
CREATE INDEX tokens_replaces_twin ON tokens (name, replaces);
