-- A twin index costs a page at each write. So the tables that an agent's records change have checksums
-- in their rows instead: see `checksums.rs`.
DROP INDEX IF EXISTS runs_twin;
DROP INDEX IF EXISTS reads_twin;
ALTER TABLE runs ADD COLUMN checksum INTEGER;
ALTER TABLE reads ADD COLUMN checksum INTEGER;
ALTER TABLE reads ADD COLUMN last_checksum INTEGER;
