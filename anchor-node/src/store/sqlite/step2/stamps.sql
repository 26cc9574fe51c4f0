-- A bound stamp has a nonce in place of a salt, which follows from the nonce and the log's origin.
ALTER TABLE entries ADD COLUMN nonce BLOB;
