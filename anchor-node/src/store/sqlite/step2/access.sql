-- The token whose runs this one inherits.
ALTER TABLE tokens ADD COLUMN replaces TEXT;
CREATE INDEX tokens_replaces_twin ON tokens (name, replaces);
